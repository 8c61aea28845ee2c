import { join } from 'node:path';
import { git } from '../../git/git.ts';
import { startLeft } from '../../git/stack-start.ts';
import { fenced } from '../../model/text/text.ts';
import { removeTree } from '../../os/files.ts';
import { readPart } from '../../os/lines.ts';
import { writeReadableDiff } from '../audit/readable-diff.ts';
import type { JobContext } from '../context.ts';

const DIFF_TOLD = 30_000;

const RESTACKED =
  'This change was built on the unmerged work of other tasks, and this is how what is under it has changed since. What a cancelled or revised task has lost must stay out, even where it shows on this side of a conflict.';

/** For a prompt: the commits that `to` has and `from` lacks. A stack's start has no such commits, so that gets a diff. */
export async function showIncoming({ root, folder }: JobContext, from: string, to: string): Promise<string> {
  const start = await startLeft(root, from, to);
  if (start === undefined)
    return fenced(await git(root, ['log', '--no-merges', '--max-count=30', '--format=%h %s', `${from}..${to}`, '--']));
  const file = join(folder.path, 'incoming.diff');
  await writeReadableDiff(root, start, to, file);
  const { text } = await readPart(file, 'start', DIFF_TOLD);
  await removeTree(file);
  return `${RESTACKED}\n\n${fenced(text, 'diff')}\n\n\`git diff ${start} ${to}\` shows all of it.`;
}
