import { posix } from 'node:path';
import { InputError } from '../../model/errors.ts';
import type { Files } from '../../model/task.ts';
import { checkTaskCount } from '../limits.ts';
import { headlineOf, priorityOf } from '../markdown/headline.ts';
import { pageOf } from '../markdown/page.ts';
import { outlineOf } from '../markdown/syntax/outline.ts';
import { append, keyOf } from '../names.ts';
import { DEFAULT_PRIORITY, parsedTask, type ParsedTask, type Sheet } from '../parsed-task.ts';
import { pathsUnder, textOf } from '../paths.ts';
import { standingOf, type Standing } from '../status.ts';
import { frontMatterOf, listIn, scalarIn, setStatus, yamlOf } from './front-matter.ts';

/** Backlog.md's `tasks` folder, with the status words of its config.yml. Boxes in a task are its acceptance. */
export function readBacklog(folder: string, paths: readonly string[], files: Files): Sheet {
  checkTaskCount(paths.length, folder);
  const configFile = posix.join(folder, '../config.yml');
  const { values: config, fault } = yamlOf(textOf(files, configFile));
  if (fault) throw new InputError(`${configFile}: this is not valid YAML: ${fault}. Correct it.`);
  const statuses = listIn(config, 'statuses');
  const done = statuses.find((word) => standingOf(word).status === 'done') ?? statuses.at(-1) ?? 'Done';
  const fresh = scalarIn(config, 'default_status') ?? statuses[0];
  const standing = (status: string): Standing => {
    if (keyOf(status) === keyOf(done.trim())) return { status: 'done' };
    const known = standingOf(status);
    return known.problem && status === fresh ? { status: 'open' } : known;
  };

  const tasks = paths.flatMap((path) => taskOf(path, files, standing, done) ?? []);
  tasks.sort((a, b) => a.ordinal - b.ordinal);
  // A parent is finished last, unless its children wait for it.
  const children = new Map<string, ParsedTask[]>();
  for (const { parsed, parent } of tasks)
    if (parent && parsed.status === 'open' && !parsed.needs.map(numberOf).includes(parent))
      append(children, parent, parsed);
  for (const { parsed } of tasks) parsed.follows = children.get(numberOf(parsed.id)) ?? [];

  const finished = pathsUnder(files, posix.join(folder, '../completed')).flatMap((path) => {
    const id = idIn(path);
    return id ? [id, ...aliasesOf(id)] : [];
  });
  const groundRules = listIn(config, 'definition_of_done')
    .map((line) => `- ${line}`)
    .join('\n');
  return { file: folder, parsedTasks: tasks.map(({ parsed }) => parsed), groundRules, problems: [], finished };
}

interface Listed {
  parsed: ParsedTask;
  ordinal: number;
  parent?: string;
}

function taskOf(path: string, files: Files, standing: (status: string) => Standing, done: string): Listed | undefined {
  const outline = outlineOf(path, textOf(files, path));
  const { values, fault } = frontMatterOf(outline);
  const id = scalarIn(values, 'id') ?? idIn(path);
  if (id === undefined) return undefined;
  const { heading, parts } = pageOf(outline);
  const { whole: title, tags } = headlineOf(scalarIn(values, 'title') ?? (heading || id));
  const status = scalarIn(values, 'status') ?? '';
  const parent = scalarIn(values, 'parent_task_id');
  const parsed = parsedTask({
    ...parts,
    id,
    title,
    text: `${title}\n\n${parts.text}`,
    wording: [title, ...parts.wording],
    priority: priorityOf(scalarIn(values, 'priority') ?? '') ?? DEFAULT_PRIORITY,
    hardware: tags.has('hardware') || listIn(values, 'labels').some((label) => label.toLowerCase() === 'hardware'),
    docs: tags.has('docs'),
    aliases: aliasesOf(id),
    needs: listIn(values, 'dependencies'),
    boxStates: `${status},${parts.boxStates}`,
    marks: [setStatus(outline, done)],
    ...standing(status),
    ...(fault && { problem: `Its front matter is not valid YAML: ${fault}. Correct it.` }),
  });
  const ordinal = Number(scalarIn(values, 'ordinal'));
  return {
    parsed,
    ordinal: Number.isFinite(ordinal) ? ordinal : Number.MAX_SAFE_INTEGER,
    parent: parent && numberOf(parent),
  };
}

function idIn(path: string): string | undefined {
  return /^\p{L}+-\d+(?:\.\d+)*(?=[ .-])/u.exec(posix.basename(path))?.[0];
}

/** After a change of prefix, old files still say task-208 for BACK-208. */
function aliasesOf(id: string): string[] {
  return [numberOf(id), `task-${numberOf(id)}`].filter((alias) => alias !== keyOf(id));
}

function numberOf(id: string): string {
  return keyOf(id).replace(/^\D+/, '');
}
