import { isMap, isScalar, isSeq, parseDocument, type YAMLMap } from 'yaml';
import { InputError } from '../../model/errors.ts';
import { oneLine } from '../../model/text/text.ts';
import type { TextEdit } from '../../os/decode.ts';
import { chain } from '../graph/sequence.ts';
import { checkTaskCount } from '../limits.ts';
import { groundRulesOf } from '../markdown/ground-rules.ts';
import { headlineOf } from '../markdown/headline.ts';
import type { Outline } from '../markdown/syntax/outline.ts';
import { slugOf } from '../names.ts';
import { parsedTask, type ParsedTask, type Sheet } from '../parsed-task.ts';
import { standingOf } from '../status.ts';
import { listIn, mapOf, scalarIn } from './front-matter.ts';

/** A plan of Cursor's: the `todos` of its front matter are the tasks, and its text is their ground rules. */
export function readCursor(outline: Outline): Sheet {
  const { file, lines, bodyStart } = outline;
  // Cursor does not quote `overview`, so only the list is parsed.
  const first = lines.findIndex((line, at) => at < bodyStart && line.startsWith('todos:'));
  const next = lines.findIndex((line, at) => at > first && (at >= bodyStart - 1 || /^[\w"']/.test(line)));
  const text = first < 0 ? '' : lines.slice(first, next).join('\n');
  const document = parseDocument(text, { schema: 'failsafe', prettyErrors: false });
  const placeOf = (offset: number): { line: number; offset: number } => {
    const before = text.slice(0, offset).split('\n');
    const line = first + before.length - 1;
    return { line, offset: (outline.offsets[line] ?? 0) + (before.at(-1)?.length ?? 0) };
  };
  const [error] = document.errors;
  if (error)
    throw new InputError(
      `${file}:${placeOf(error.pos[0]).line + 1}: its todos are not valid YAML (${oneLine(error.message)}). Put quotes around a text that has a colon in it.`,
    );
  const list = document.get('todos');
  if (!isSeq(list))
    throw new InputError(`${file}:1: its front matter has no list of todos. Add one, or change format.`);
  checkTaskCount(list.items.length, file);

  const todos = list.items.filter(isMap);
  const parsedTasks = todos.map((todo) => todoTask(outline, todo, placeOf));
  if (!todos.some((todo) => todo.has('dependencies'))) chain(parsedTasks.map((parsed) => [parsed]));
  const about = lines.slice(1, bodyStart).flatMap((line) => /^overview: *(.{2,})/.exec(line)?.[1] ?? []);
  const groundRules = [...about, groundRulesOf(outline, [{ line: 0, end: bodyStart }])].join('\n\n').trim();
  const problems =
    todos.length < list.items.length
      ? [{ file, line: first + 1, message: 'A todo that has no content: and status: is left out. Give it both.' }]
      : [];
  return { file, parsedTasks, groundRules, problems };
}

function todoTask(
  { file }: Outline,
  todo: YAMLMap,
  placeOf: (offset: number) => { line: number; offset: number },
): ParsedTask {
  const values = mapOf(todo.toJSON());
  const text = scalarIn(values, 'content') ?? '';
  const { whole: title, tags } = headlineOf(oneLine(text, 2000));
  const status = todo.get('status', true);
  const range = isScalar(status) && status.value !== '' ? status.range : undefined;
  const marks: TextEdit[] = range
    ? [{ start: placeOf(range[0]).offset, end: placeOf(range[1]).offset, text: 'completed' }]
    : [];
  const standing = standingOf(scalarIn(values, 'status') ?? '');
  return parsedTask({
    id: scalarIn(values, 'id') ?? slugOf(title),
    title,
    file,
    line: placeOf(todo.range?.[0] ?? 0).line + 1,
    text,
    wording: [text],
    hardware: tags.has('hardware'),
    docs: tags.has('docs'),
    needs: listIn(values, 'dependencies'),
    marks,
    ...(standing.status === 'open' && tags.has('optional')
      ? { status: 'skipped', skipReason: 'it is optional' }
      : standing),
    ...((!range || title === '') && { problem: 'It needs both content: and status:. Add what is missing.' }),
  });
}
