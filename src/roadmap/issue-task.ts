import { digest } from '../model/digest.ts';
import { InputError } from '../model/errors.ts';
import type { Task } from '../model/task.ts';
import { asRendered, oneLine, withoutUnseen } from '../model/text/text.ts';
import { valuesOf } from './markdown/fields.ts';
import { priorityOf } from './markdown/headline.ts';
import { entriesOf, pageOf } from './markdown/page.ts';
import { isIdList, referencesOf } from './markdown/references.ts';
import { outlineOf } from './markdown/syntax/outline.ts';
import { DEFAULT_PRIORITY } from './parsed-task.ts';

export interface Ticket {
  id: string;
  title: string;
  body: string;
  labels: string[];
  /** What writers have added since, oldest first. */
  comments?: string[];
}

const ISSUE = String.raw`(?:[\w.-]+(?:/[\w.-]+)+)?#\d+\b`;
const NEEDS = new RegExp(
  String.raw`(?<!not |n't |longer )\b(?:depends? on|blocked (?:by|on)|after|requires|needs)\W{1,6}?((?:(?:issue |PR )?${ISSUE}(?:\s*\([^()]*\))?(?:[ ,&]|and )*)+)`,
  'gi',
);
/** A task list that names issues, the older form of sub-issues. */
const PART = new RegExp(String.raw`^\s*[-*+] \[ \] (${ISSUE})`);

/** A task from a tracker's title and Markdown text. Its prerequisites are in `elsewhere`, as written. */
export function ticketTask({ id, title: written, body, labels, comments = [] }: Ticket): Task {
  // Whoever admitted it saw it rendered, and so without its comments.
  const [title, shown] = [withoutUnseen(written), asRendered(body).trim()];
  const discussion =
    comments.length > 0 ? ['Comments by its maintainers, which are part of the task:', ...comments] : [];
  const tags = labels.map((label) => label.toLowerCase());
  const priorities = tags.flatMap(
    (tag) =>
      priorityOf(
        /^(p\d|critical|urgent)$|^prio\w*\W+(\w+)$|^(\w+)[ -]priority$/.exec(tag)?.slice(1).find(Boolean) ?? '',
      ) ?? [],
  );
  const task: Task = {
    id,
    title: oneLine(title),
    file: '',
    line: 0,
    status: 'open',
    dependsOn: [],
    elsewhere: [],
    priority: priorities.length > 0 ? Math.min(...priorities) : DEFAULT_PRIORITY,
    text: [title, shown, ...discussion].filter(Boolean).join('\n\n'),
    fingerprint: digest([title, shown.replace(/\[[xX]\]/g, '[ ]'), ...comments]),
    acceptance: [],
    proofs: [],
    groundRules: '',
    files: [],
    hardware: tags.includes('hardware'),
    docs: tags.includes('docs'),
  };
  try {
    return { ...task, ...partsOf(id, shown) };
  } catch (error) {
    if (error instanceof InputError) return { ...task, problem: error.message };
    throw error;
  }
}

function partsOf(id: string, text: string): Pick<Task, 'acceptance' | 'proofs' | 'files' | 'elsewhere'> {
  const outline = outlineOf(id, text);
  const { header, parts } = pageOf(outline);
  const prose = outline.lines
    .filter((line, at) => !outline.samples.has(at) && !line.startsWith('>'))
    .map((line) => asIds(line.replace(/`[^`]*`/g, '')));
  const stated = [
    ...valuesOf(header, 'needs'),
    ...entriesOf(outline, /^(?:dependencies|depends on|blocked by)\W*$/i),
  ].map(asIds);
  const lists = [
    ...prose.flatMap((line) => [...[...line.matchAll(NEEDS)].map(([, list = '']) => list), PART.exec(line)?.[1] ?? '']),
    ...stated,
  ];
  const issues = lists.flatMap((list) => list.replace(/\([^()]*\)/g, '').match(new RegExp(ISSUE, 'g')) ?? []);
  const tasks = stated.filter((list) => !list.includes('#') && isIdList(list)).flatMap(referencesOf);
  const { acceptance, proofs, files } = parts;
  return { acceptance, proofs, files, elsewhere: [...new Set([...issues, ...tasks])].filter((other) => other !== id) };
}

function asIds(line: string): string {
  return line
    .slice(0, 2000)
    .replace(/https?:\/\/[^\s/]+\/(\S+?)\/-\/(?:issues|work_items)\/(\d+)/g, '$1#$2')
    .replace(/https?:\/\/\S*?([\w.-]+\/[\w.-]+)\/(?:issues|pulls?)\/(\d+)/g, '$1#$2');
}
