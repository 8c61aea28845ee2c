import { InputError } from '../../model/errors.ts';
import type { Problem } from '../../model/task.ts';
import { oneLine, plural, someOf } from '../../model/text/text.ts';
import { orDraftFrom } from '../offer-draft.ts';
import { DEFAULT_PRIORITY, parsedTask, type ParsedTask, type Sheet } from '../parsed-task.ts';
import { checkTaskCount } from '../limits.ts';
import { headlineOf, priorityOf } from '../markdown/headline.ts';
import { slugOf } from '../names.ts';
import { standingOf } from '../status.ts';
import { entriesOf, listAt, member, sentencesOf, setting, textAt, type JsonFile, type JsonNode } from './json.ts';

/** Task Master's tasks.json. Subtasks are steps, and a task's own status is trusted over theirs. */
export function readTaskmaster(json: JsonFile, wanted: string | undefined, otherTags: readonly string[]): Sheet {
  const { file, root } = json;
  const isLegacy = tasksOf(root) !== undefined;
  const tags = new Map(isLegacy ? [['master', root]] : entriesOf(root).filter(([, tag]) => tasksOf(tag)));
  const name = wanted ?? (tags.has('master') || tags.size !== 1 ? 'master' : ([...tags.keys()][0] ?? ''));
  const records = tasksOf(tags.get(name));
  if (tags.size === 0)
    throw new InputError(
      `${file}:1: it has no "tasks" (Task Master) or "userStories" (Ralph) list. Name a file that has, ${orDraftFrom(file)}`,
    );
  if (!records)
    throw new InputError(`${file}:1: it has no tag "${name}". Set tag to one of: ${someOf([...tags.keys()], 10)}.`);
  checkTaskCount(records.length, file);

  const parsedTasks = records.map((record) => taskOf(json, record));
  const problems = (wanted === undefined ? [...tags] : []).flatMap(([tag, node]): Problem[] => {
    const open = tasksOf(node)?.filter((record) => standingOf(textAt(record, 'status')).status === 'open').length ?? 0;
    if (tag === name || open === 0 || otherTags.includes(tag)) return [];
    const message = `The tag "${oneLine(tag, 80)}" has ${plural(open, 'open task')} and is not read. Set tag on the roadmap's entry to choose.`;
    return [{ file, line: json.lineAt(node.offset), message }];
  });
  return { file, parsedTasks, groundRules: textAt(member(tags.get(name), 'metadata'), 'description'), problems, name };
}

function tasksOf(node: JsonNode | undefined): JsonNode[] | undefined {
  const tasks = member(node, 'tasks');
  return tasks?.type === 'array' ? tasks.children : undefined;
}

function taskOf(json: JsonFile, record: JsonNode): ParsedTask {
  const { whole: title, tags } = headlineOf(textAt(record, 'title'));
  const id = textAt(record, 'id');
  const subtasks = member(record, 'subtasks')?.children ?? [];
  const strategy = textAt(record, 'testStrategy');
  const text = [
    ...['title', 'description', 'details'].map((key) => textAt(record, key)),
    strategy && `Test strategy: ${strategy}`,
    ...subtasks.map(stepOf),
  ]
    .filter((part) => part !== '')
    .join('\n\n');
  return parsedTask({
    id: id || slugOf(title),
    title,
    file: json.file,
    line: json.lineAt(record.offset),
    text,
    wording: sentencesOf(text.replace(/^- \[.\] /gm, '')),
    priority: priorityOf(textAt(record, 'priority')) ?? DEFAULT_PRIORITY,
    acceptance: [strategy, ...listAt(record, 'acceptanceCriteria')].filter((line) => line !== ''),
    hardware: tags.has('hardware'),
    docs: tags.has('docs'),
    aliases: subtasks.map((subtask) => `${id}.${textAt(subtask, 'id')}`),
    needs: [
      ...listAt(record, 'dependencies'),
      // A subtask's plain number is a sibling, but "3.1" is a step of task 3.
      ...subtasks
        .flatMap((subtask) => listAt(subtask, 'dependencies'))
        .filter((need) => need.includes('.') && !need.startsWith(`${id}.`)),
    ],
    boxStates: [record, ...subtasks].map((node) => textAt(node, 'status')).join(),
    marks: record.type === 'object' ? [setting(record, 'status', '"done"')] : [],
    ...standingOf(textAt(record, 'status')),
    ...(title === '' && { problem: 'It has no title. Give it one.' }),
  });
}

function stepOf(subtask: JsonNode): string {
  const { status } = standingOf(textAt(subtask, 'status'));
  const lines = ['title', 'description', 'details', 'testStrategy'].map((key) => textAt(subtask, key));
  return `- [${{ done: 'x', skipped: '-', open: ' ' }[status]}] ${lines.filter((line) => line !== '').join('\n  ')}`;
}
