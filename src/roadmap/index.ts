import type { FileSource } from '../config/sources.ts';
import { InputError } from '../model/errors.ts';
import type { Files, Roadmap, Task } from '../model/task.ts';
import { plural } from '../model/text/text.ts';
import { decodeText, editText, type TextEdit } from '../os/decode.ts';
import { differences } from './edits/tampering.ts';
import { addGoals } from './goals.ts';
import { link, type Linked } from './graph/link.ts';
import { append } from './names.ts';
import type { Sheet } from './parsed-task.ts';
import { readSource } from './read-source.ts';
import { isMarkdown } from './paths.ts';

const ORDERS = { tasks: 'in order', phases: 'phase after phase', none: 'in any order' };

/**
 * The tasks of all sources, in order. A fault in one task blocks that task; an unreadable file is an `InputError`.
 * `withTrackers` leaves a prerequisite that no file has for a tracker to have.
 */
export async function readRoadmap(
  sources: readonly FileSource[],
  files: Files,
  withTrackers = false,
): Promise<Roadmap> {
  const { entries, problems, sheets } = await read(sources, files, withTrackers);
  const texts = new Map<string, string>();
  for (const { task, parsed } of entries) {
    const [bytes, edit] = [files.get(task.file), parsed.marks[0]];
    if (!bytes || !edit || parsed.marks.length > 1 || task.status !== 'open') continue;
    const text = texts.get(task.file) ?? decodeText(bytes, task.file);
    texts.set(task.file, text);
    task.mark = markedLine(text, edit, task.title);
  }
  for (const { file, groundRules } of sheets) {
    const bytes = isMarkdown(file) && /goal/i.test(groundRules) && files.get(file);
    const tasks = bytes ? entries.flatMap(({ task }) => (task.file === file ? task : [])) : [];
    if (bytes) addGoals(file, texts.get(file) ?? decodeText(bytes, file), tasks);
  }
  return { tasks: entries.map((entry) => entry.task), problems, reading: describeReading(sheets) };
}

/** How the plan was read, in one line: "23 tasks from headings, in order; 5 boxes taken as conditions". */
function describeReading(sheets: readonly Sheet[]): string {
  const alike = new Map<string, Sheet[]>();
  for (const sheet of sheets) {
    const { reading, parsedTasks } = sheet;
    if (!reading || parsedTasks.length === 0) continue;
    const { from, sequence = 'none' } = reading;
    const isStated =
      sequence === 'none' &&
      parsedTasks.some(({ needs, blocks, follows }) => needs.length + blocks.length + follows.length > 0);
    append(alike, `from ${from}, ${isStated ? 'ordered by their prerequisites' : ORDERS[sequence]}`, sheet);
  }
  const kinds = [...alike].map(([how, members]) => {
    const count = members.reduce((sum, { parsedTasks }) => sum + parsedTasks.length, 0);
    return `${plural(count, 'task')} ${how}${members.length > 1 ? ` within each of ${members.length} plans` : ''}`;
  });
  const boxes = sheets.reduce((sum, { reading }) => sum + (reading?.conditions ?? 0), 0);
  const conditions = boxes === 1 ? '1 box taken as a condition' : `${boxes} boxes taken as conditions`;
  return [...(kinds.length > 0 ? kinds : ['no tasks']), ...(boxes > 0 ? [conditions] : [])].join('; ');
}

/** The line that a mark edits, as it is and as it becomes, if it has the task's title and so is no other task's. */
function markedLine(text: string, { start, end, text: edited }: TextEdit, title: string): Task['mark'] {
  const before = text.slice(text.lastIndexOf('\n', start) + 1, start);
  const after = /^.*/.exec(text.slice(end))?.[0] ?? '';
  const [from, to] = [before + text.slice(start, end) + after, before + edited + after];
  return !(from + to).includes('\n') && from.includes(title) ? { from, to } : undefined;
}

/** The files that change when these tasks are marked done. Ids that are done or absent are ignored. */
export async function markDone(sources: readonly FileSource[], files: Files, ids: readonly string[]): Promise<Files> {
  const wanted = new Set(ids);
  const edits = new Map<string, Map<number, TextEdit>>();
  for (const { task, parsed } of (await read(sources, files)).entries) {
    if (!wanted.has(task.id) || task.status === 'done') continue;
    const inFile = edits.get(task.file) ?? new Map<number, TextEdit>();
    for (const mark of parsed.marks) edits.set(task.file, inFile.set(mark.start, mark));
  }
  return new Map(
    [...edits].map(([path, inFile]) => [path, editText(files.get(path) ?? new Uint8Array(), [...inFile.values()])]),
  );
}

/** The file that changes when a task's mark is taken off again, given the files from `before` it was made. None, on doubt. */
export async function markOpen(
  sources: readonly FileSource[],
  files: Files,
  before: Files,
  id: string,
): Promise<Files> {
  const { entries } = await read(sources, files);
  const was = (await read(sources, before)).entries.find(({ task }) => task.id === id);
  const is = entries.find(({ task }) => task.id === id)?.task;
  const [old, bytes] = [before.get(was?.task.file ?? ''), files.get(is?.file ?? '')];
  if (!was || !old || !bytes || is?.status !== 'done') return new Map();
  const edits = unmarking({ text: decodeText(old, was.task.file), line: was.task.line }, was.parsed.marks, {
    text: decodeText(bytes, is.file),
    line: is.line,
  });
  const reopened = new Map([[is.file, editText(bytes, edits)]]);
  const after = (await read(sources, new Map([...files, ...reopened]))).entries.map(({ task }) => task.status);
  const exact = entries.every(({ task }, index) => after[index] === (task === is ? 'open' : task.status));
  return exact ? reopened : new Map();
}

/** A file's text, and the line on which a task starts in it. */
interface Place {
  text: string;
  line: number;
}

/**
 * The edits that take off again the `marks` that were made on `before`, from a file that has moved on since. Each mark
 * is known by what stands just before it, such as `[` or `"status": `, and is looked for nearest to where it was in its task.
 */
function unmarking(before: Place, marks: TextEdit[], now: Place): TextEdit[] {
  const lines = now.text.split('\n');
  const found = marks.flatMap((mark): TextEdit[] => {
    const above = before.text.slice(0, mark.start).split('\n');
    const lead = /\S*\s*$/.exec(above.at(-1) ?? '')?.[0] ?? '';
    const expected = lines.slice(0, Math.max(0, now.line + above.length - before.line - 1)).join('\n').length;
    const marked = new RegExp((lead + mark.text).replace(/\W/g, String.raw`\$&`), 'gi');
    const distance = (index: number): number => Math.abs(now.text.lastIndexOf('\n', index) - expected);
    const [nearest] = [...now.text.matchAll(marked)]
      .map(({ index }) => index)
      .toSorted((a, b) => distance(a) - distance(b));
    if (nearest === undefined) return [];
    const start = nearest + lead.length;
    return [{ start, end: start + mark.text.length, text: before.text.slice(mark.start, mark.end) }];
  });
  return [...new Map(found.map((edit) => [edit.start, edit])).values()];
}

/** One sentence for each thing that the change for `taskId` did to the roadmap and may not. It may add the task `mayAdd`. */
export async function tampering(
  sources: readonly FileSource[],
  before: Files,
  after: Files,
  taskId: string,
  mayAdd?: string,
): Promise<string[]> {
  const original = await read(sources, before);
  try {
    return differences(original, await read(sources, after), taskId, mayAdd);
  } catch (error) {
    if (error instanceof InputError) return [`The change makes the roadmap unreadable: ${error.message}`];
    throw error;
  }
}

async function read(sources: readonly FileSource[], files: Files, withTrackers = false): Promise<Linked> {
  const sheets = [];
  for (const source of sources) sheets.push(await readSource(source, sources, files));
  return link(sheets.flat(), withTrackers);
}
