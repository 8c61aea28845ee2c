import { cp, lstat, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { abortMerge, mergeUnderWay } from '../../git/merge/open-merge.ts';
import { type GitPath, onDisk, stagedIn } from '../../git/own/files.ts';
import { workIn } from '../../git/own/preparation.ts';
import { someOf } from '../../model/text/text.ts';
import { unlessMissing } from '../../os/files.ts';
import type { JobContext } from '../context.ts';

/** Gives up a merge that a rebaser left unfinished, once the conflict has been resolved some other way. */
export async function closeOpenMerge(context: JobContext, cwd: string, head: string): Promise<void> {
  if (!(await mergeUnderWay(cwd))) return;
  const edits = await workIn(context.root, cwd);
  await keepCopies(context, cwd, [...edits, ...(await stagedIn(context.root, cwd, head))]);
  for (const edit of edits) if (edit.kind === 'new') await rm(onDisk(cwd, edit), { recursive: true, force: true });
  await abortMerge(context.root, cwd, head);
}

/** Where a job keeps what it found in a task's folder and did not commit. */
export function leftBehind({ folder }: JobContext): string {
  return join(folder.artifacts, 'left-behind');
}

/** Copies files to the job's artifacts, so that nothing is lost. */
export async function keepCopies(context: JobContext, cwd: string, files: GitPath[]): Promise<void> {
  const paths = [...new Set(files.map(({ path }) => path))];
  for (const path of paths) {
    const found = await unlessMissing(lstat(join(cwd, path)));
    // A socket or a pipe has no content to keep.
    if (found && !found.isSocket() && !found.isFIFO())
      await cp(join(cwd, path), join(leftBehind(context), path), { recursive: true, verbatimSymlinks: true });
  }
  if (paths.length > 0) context.log.heading(`kept a copy of ${someOf(paths)} in ${leftBehind(context)}`);
}
