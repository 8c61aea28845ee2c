// Puts tasks into a roadmap and takes them out. Each edit is only a guess until the reader has confirmed its effect.
import { isDeepStrictEqual } from 'node:util';
import type { FileSource } from '../config/sources.ts';
import { InputError } from '../model/errors.ts';
import { type Addition, type FollowUp, gistOf, LONGEST_TITLE } from '../model/proposal.ts';
import type { Files, Task } from '../model/task.ts';
import { oneLine } from '../model/text.ts';
import { decodeText, editText, type TextEdit } from '../os/decode.ts';
import { readRoadmap, tampering } from './index.ts';
import { isMarkdown } from './paths.ts';

type Sources = readonly FileSource[];

const SECTION = '## Follow-ups';
const LONGEST_DETAIL = 2000;

/** The file that changes when the task is added. Undefined where no way of writing it is read as just that. */
export async function withTaskAdded(sources: Sources, files: Files, addition: Addition): Promise<Files | undefined> {
  const { tasks } = await readRoadmap(sources, files, [], true);
  const last = tasks.findLast(({ file }) => isMarkdown(file));
  const path = last?.file ?? sources.find((source) => isMarkdown(source.path))?.path ?? '';
  const bytes = files.get(path);
  if (!bytes) return undefined;
  for (const edit of waysToWrite(decodeText(bytes), last, addition)) {
    const edited = new Map([[path, editText(bytes, [edit])]]);
    const after = new Map([...files, ...edited]);
    if ((await additionFaults(sources, files, after, addition)).length === 0) return edited;
  }
  return undefined;
}

/** One sentence for each way in which `after` is not `before` with this one task more. */
export async function additionFaults(
  sources: Sources,
  before: Files,
  after: Files,
  { title }: FollowUp,
): Promise<string[]> {
  const faults = await tampering(sources, before, after, '');
  const compared = await compare(sources, before, after);
  if (!compared) return faults;
  const { added, reordered, newProblems } = compared;
  const [task] = added;
  if (task?.status !== 'open' || added.length > 1 || gistOf(task.title) !== gistOf(title))
    return [`The change must add one open task to the roadmap, with the title "${title}".`];
  return [
    ...faults.filter((fault) => fault !== `The change adds task ${task.id}.`),
    ...reordered.map(({ id }) => `The change alters what task ${id} comes after.`),
    ...newProblems,
  ];
}

/**
 * Takes the tasks that an agent has added out again, and returns them with the files that change, where an empty one is
 * to be deleted. Undefined if there are none, or if that would not leave the roadmap with just the tasks that it had.
 */
export async function withoutAddedTasks(
  sources: Sources,
  before: Files,
  after: Files,
): Promise<{ edited: Files; followUps: FollowUp[] } | undefined> {
  const compared = await compare(sources, before, after);
  // With a task gone, the new one may be that task, reworded.
  if (!compared || compared.added.length === 0 || compared.removed) return undefined;
  const edited = new Map<string, Uint8Array>();
  for (const path of new Set(compared.added.map(({ file }) => file))) {
    const [was, is] = [before.get(path), after.get(path)];
    const own = compared.added.filter(({ file }) => file === path);
    if (!was || !is || !isMarkdown(path)) {
      edited.set(path, was ?? new Uint8Array());
      continue;
    }
    // A Markdown roadmap may be a README, whose other edits are the task's work. So only the tasks' own lines go.
    const text = decodeText(is);
    if (own.some((task) => !task.text.includes(spanOf(text, task).own.replaceAll('\r\n', '\n')))) return undefined;
    edited.set(path, editText(is, cutsOf(text, own, decodeText(was))));
  }
  const left = await compare(sources, before, new Map([...after, ...edited].filter(([, { length }]) => length > 0)));
  if (!left || left.added.length > 0 || left.removed) return undefined;
  const followUps = compared.added
    .filter(({ status }) => status !== 'done')
    .map((task) => ({ title: oneLine(task.title, LONGEST_TITLE), detail: detailOf(task) }));
  return { edited, followUps };
}

interface Compared {
  added: Task[];
  removed: boolean;
  /** The old tasks whose prerequisites differ. */
  reordered: Task[];
  newProblems: string[];
}

/** Undefined if either cannot be read. */
async function compare(sources: Sources, before: Files, after: Files): Promise<Compared | undefined> {
  try {
    const [was, is] = [await readRoadmap(sources, before, [], true), await readRoadmap(sources, after, [], true)];
    const old = new Map(was.tasks.map((task) => [task.id, task]));
    const added = is.tasks.filter(({ id }) => !old.has(id));
    const known = new Set(was.problems.map(({ message }) => message));
    return {
      added,
      removed: is.tasks.length - added.length < was.tasks.length,
      reordered: is.tasks.filter(
        ({ id, dependsOn }) => !isDeepStrictEqual(old.get(id)?.dependsOn ?? dependsOn, dependsOn),
      ),
      newProblems: is.problems.map(({ message }) => message).filter((message) => !known.has(message)),
    };
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}

/** As a box in a section of follow-ups, or as the next numbered heading. Where tasks run in order, `after` goes unsaid. */
function waysToWrite(text: string, last: Task | undefined, { id, title, detail, after }: Addition): TextEdit[] {
  const newline = text.includes('\r\n') ? '\r\n' : '\n';
  const insert = (at: number, lines: string): TextEdit => ({
    start: at,
    end: at,
    text: lines.replaceAll('\n', newline),
  });
  const inSection = text.match(/^#+ .*$/gm)?.at(-1) === SECTION;
  const boxes = [after === undefined ? [] : ` (after: ${after})`, ''].flat().map((needs) => {
    const box = `- [ ] ${id}: ${title}${needs}${detail ? `\n${detail.replace(/^(?=.)/gm, '  ')}` : ''}`;
    return insert(text.trimEnd().length, inSection ? `\n${box}` : `\n\n${SECTION}\n\n${box}`);
  });
  const span = last && spanOf(text, last);
  const [, level, label, number, colon] = /^(#+ )(?:\[.\] )?(\D*[\d.]*?)(\d+)([:.)]? )/.exec(span?.own ?? '') ?? [];
  if (!span || level === undefined) return boxes;
  const heading = `${level}${label}${Number(number) + 1}${colon}${title}`;
  return [insert(span.start + span.own.length, `\n\n${heading}${detail ? `\n\n${detail}` : ''}`), ...boxes];
}

/** The tasks' lines, and a new heading that holds nothing else. */
function cutsOf(text: string, tasks: Task[], was: string): TextEdit[] {
  const cuts: TextEdit[] = [];
  for (const task of tasks) {
    const { start, own } = spanOf(text, task);
    const cut = { start: text.slice(0, start).trimEnd().length, end: start + own.length, text: '' };
    const previous = cuts.at(-1);
    if (previous && cut.start <= previous.end) previous.end = cut.end;
    else cuts.push(cut);
  }
  return cuts.map((cut) => {
    const above = text.slice(text.lastIndexOf('\n', cut.start - 1) + 1, cut.start);
    const rest = text.slice(cut.end).trimStart();
    const isEmptied = above.startsWith('#') && !was.includes(above) && (rest === '' || rest.startsWith('#'));
    return isEmptied ? { ...cut, start: text.slice(0, cut.start - above.length).trimEnd().length } : cut;
  });
}

/** Where a Markdown task stands in its file. */
function spanOf(text: string, task: Task): { start: number; own: string } {
  const lines = text.split(/(?<=\n)/);
  const start = lines.slice(0, task.line - 1).join('').length;
  const own = lines.slice(task.line - 1, task.line - 1 + linesOf(task).length);
  return { start, own: own.join('').trimEnd() };
}

function linesOf({ text }: Task): string[] {
  return text
    .replace(/^Under: .*\n\n/, '')
    .trimEnd()
    .split('\n');
}

function detailOf(task: Task): string | undefined {
  const { file, acceptance, text } = task;
  const written = isMarkdown(file) && !text.startsWith('---');
  const lines = written ? linesOf(task).slice(1) : acceptance.map((line) => `- Done when: ${line}`);
  const indent = Math.min(...lines.filter((line) => line.trim() !== '').map((line) => line.search(/\S/)));
  const detail = lines.map((line) => line.slice(indent).trimEnd()).join('\n');
  return detail.trim().slice(0, LONGEST_DETAIL) || undefined;
}
