import { join } from 'node:path';
import { removeTree } from '../os/files.ts';
import { checkOut } from './own/repository.ts';
import type { Base } from './own/settings.ts';

export function scratchPath(worktrees: string, job: string): string {
  return join(worktrees, `.job-${job}`);
}

/** A throwaway repository at one commit. */
export async function makeScratch(root: string, path: string, sha: string, base: Base): Promise<void> {
  await removeTree(path);
  await checkOut(root, path, sha, base);
}

/** Holds the /tmp of a job's sandboxes. It is not in the job's folder, which the owner's `git clean` may take away. */
export function tempPath(worktrees: string, job: string): string {
  return `${scratchPath(worktrees, job)}.tmp`;
}

/** Removes what a job has needed only while it ran. What a process holds open must not keep the job from ending: `prune` takes it. */
export async function removeJobScratch(worktrees: string, job: string): Promise<void> {
  await Promise.allSettled([scratchPath(worktrees, job), tempPath(worktrees, job)].map((path) => removeTree(path)));
}
