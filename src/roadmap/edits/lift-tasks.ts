import { type FollowUp, LONGEST_TITLE } from '../../model/proposal.ts';
import type { Files, Task } from '../../model/task.ts';
import { oneLine } from '../../model/text/text.ts';
import { decodeText, editText, type TextEdit } from '../../os/decode.ts';
import { isMarkdown } from '../paths.ts';
import { type Sources, compare } from './compare.ts';
import { spanOf, linesOf } from './span.ts';

const LONGEST_DETAIL = 2000;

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
    const text = decodeText(is, path);
    if (own.some((task) => !task.text.includes(spanOf(text, task).own.replaceAll('\r\n', '\n')))) return undefined;
    edited.set(path, editText(is, cutsOf(text, own, decodeText(was, path))));
  }
  const left = await compare(sources, before, new Map([...after, ...edited].filter(([, { length }]) => length > 0)));
  if (!left || left.added.length > 0 || left.removed) return undefined;
  const followUps = compared.added
    .filter(({ status }) => status !== 'done')
    .map((task) => ({ title: oneLine(task.title, LONGEST_TITLE), detail: detailOf(task) }));
  return { edited, followUps };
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

function detailOf(task: Task): string | undefined {
  const { file, acceptance, text } = task;
  const written = isMarkdown(file) && !text.startsWith('---');
  const lines = written ? linesOf(task).slice(1) : acceptance.map((line) => `- Done when: ${line}`);
  const indent = Math.min(...lines.filter((line) => line.trim() !== '').map((line) => line.search(/\S/)));
  const detail = lines.map((line) => line.slice(indent).trimEnd()).join('\n');
  return detail.trim().slice(0, LONGEST_DETAIL) || undefined;
}
