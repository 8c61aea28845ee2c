import { type Addition, type FollowUp, gistOf } from '../../model/proposal.ts';
import type { Files, Task } from '../../model/task.ts';
import { decodeText, editText, type TextEdit } from '../../os/decode.ts';
import { readRoadmap, tampering } from '../index.ts';
import { isMarkdown } from '../paths.ts';
import { type Sources, compare } from './compare.ts';
import { spanOf } from './span.ts';

const SECTION = '## Follow-ups';

/** The file that changes when the task is added. Undefined where no way of writing it is read as just that. */
export async function withTaskAdded(sources: Sources, files: Files, addition: Addition): Promise<Files | undefined> {
  const { tasks } = await readRoadmap(sources, files, true);
  const last = tasks.findLast(({ file }) => isMarkdown(file));
  const path = last?.file ?? sources.find((source) => isMarkdown(source.path))?.path ?? '';
  const bytes = files.get(path);
  if (!bytes) return undefined;
  for (const edit of waysToWrite(decodeText(bytes, path), last, addition)) {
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
  const compared = await compare(sources, before, after);
  const faults = await tampering(sources, before, after, '', compared?.added[0]?.id);
  if (!compared) return faults;
  const { added, reordered, newProblems } = compared;
  const [task] = added;
  if (task?.status !== 'open' || added.length > 1 || gistOf(task.title) !== gistOf(title))
    return [`The change must add one open task to the roadmap, with the title "${title}".`];
  return [...faults, ...reordered.map(({ id }) => `The change alters what task ${id} comes after.`), ...newProblems];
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
