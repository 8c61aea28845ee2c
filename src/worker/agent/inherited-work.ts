import { stat } from 'node:fs/promises';
import { join } from 'node:path';
import type { WorkSoFar } from '../../engine/change/split.ts';
import { mergeBase, resolveRef } from '../../git/commits.ts';
import { git } from '../../git/git.ts';
import { newestStart } from '../../git/stack-start.ts';
import { treeOfFolder } from '../../git/tree-files.ts';
import { fenced } from '../../model/text/text.ts';
import { readPart } from '../../os/lines.ts';
import { assignmentOf, type JobContext } from '../context.ts';

const TOLD = 50_000;

/** Writes all that was done for a task, committed or not, as a patch. False if nothing was. Its folder is only read. */
export async function writeWorkSoFar(root: string, place: WorkSoFar, tip: string, patch: string): Promise<boolean> {
  const head = await resolveRef(root, `refs/heads/${place.branch}`);
  if (head === undefined) return false;
  const base = (await newestStart(root, [head], tip)) ?? (await mergeBase(root, head, tip));
  const tree = await treeOfFolder(root, head, place.worktree);
  await git(root, ['diff-tree', '-p', '--binary', `--output=${patch}`, base, tree]);
  return (await stat(patch)).size > 0;
}

/** For the implementer of a part of a task that was split. */
export async function inheritedWork(context: JobContext): Promise<string | undefined> {
  const { root, spec, folder } = context;
  const { inherits } = assignmentOf(context);
  const patch = join(folder.artifacts, 'inherited.patch');
  if (!inherits || !(await writeWorkSoFar(root, inherits, spec.job.base, patch))) return undefined;
  const { text, whole } = await readPart(patch, 'start', TOLD);
  return [
    `Your task is one part of ${inherits.task}, which was too big. This is what had been written for all of it. It was never merged, and other parts may have brought some of it in since. Take what belongs to your part and is sound, and leave the rest, and the roadmap, alone.`,
    `It is in ${patch}: \`git apply --3way --include=<path>\` takes one file from there.${whole ? '' : ' This is only its start:'}`,
    fenced(text, 'diff'),
  ].join('\n\n');
}
