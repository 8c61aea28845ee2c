import { join } from 'node:path';
import type { FixSpan } from '../../engine/gates/audit.ts';
import { mergeTrees } from '../../git/commits.ts';
import { fenced, short } from '../../model/text/text.ts';
import { removeTree } from '../../os/files.ts';
import { readPart } from '../../os/lines.ts';
import { writeReadableDiff } from '../audit/readable-diff.ts';
import { assignmentOf, type JobContext } from '../context.ts';
import { baseUnder } from './edit.ts';

const FOR_A_READER = 200_000;
/** A writer has git, and needs its context for the work. */
const FOR_A_WRITER = 50_000;
const FOR_A_FIX = 30_000;
const WHOLE_DIFF = 'ORCHESTRATOR-CHANGE.diff';

/** The change's diff for a reader's prompt. One that is too long is also put, whole, in its scratch checkout. */
export async function showChange(context: JobContext, sha: string, scratch: string): Promise<string> {
  const file = join(scratch, WHOLE_DIFF);
  const { shown, whole } = await diffThrough(file, context, sha, FOR_A_READER);
  if (!whole) return `${shown}\n\nThat is only the start. Read all of it in ${WHOLE_DIFF}, in your working directory.`;
  await removeTree(file);
  return shown;
}

/** Nothing is put in a writer's folder, where it would be committed. */
export async function showChangeToWriter(context: JobContext, sha: string): Promise<string> {
  const file = join(context.folder.path, WHOLE_DIFF);
  const { shown, whole, base } = await diffThrough(file, context, sha, FOR_A_WRITER);
  await removeTree(file);
  return whole ? shown : `${shown}\n\nThat is only the start. \`git diff ${base} ${sha}\` shows all of it.`;
}

/** What each of these fixers did, which the whole change's diff hides where it undid an earlier edit. */
export async function showFixes({ root, folder }: JobContext, fixes: FixSpan[]): Promise<string> {
  const file = join(folder.path, WHOLE_DIFF);
  const shown: string[] = [];
  for (const { from, to, onto, summary } of fixes) {
    // A resolution is compared with what git made of the merge, conflict markers and all.
    await writeReadableDiff(root, onto === undefined ? from : (await mergeTrees(root, from, onto)).tree, to, file);
    const { text, whole } = await readPart(file, 'start', FOR_A_FIX);
    const rest = whole ? '' : `\n\nThat is only the start. \`git diff ${from} ${to}\` shows all of it.`;
    if (text !== '') shown.push(`It was sent for:\n\n${fenced(summary ?? '')}\n\n${fenced(text, 'diff')}${rest}`);
  }
  await removeTree(file);
  return shown.join('\n\n');
}

/** Through a file, since a change may add any amount of text. */
async function diffThrough(
  file: string,
  context: JobContext,
  sha: string,
  bytes: number,
): Promise<{ shown: string; whole: boolean; base: string }> {
  const base = await baseUnder(context, sha);
  // The change may have put a link in its place.
  await removeTree(file);
  await writeReadableDiff(context.root, base, sha, file);
  const { text, whole } = await readPart(file, 'start', bytes);
  const mark = assignmentOf(context).task.file && " The task's mark in the roadmap is the orchestrator's own edit.";
  const against = `This is against \`${context.spec.base}\` as it was at ${short(base)}.${mark}`;
  return { shown: `${against}\n\n${fenced(text, 'diff')}`, whole, base };
}
