import { scratchPath } from '../git/scratch.ts';
import { removeTree } from '../os/files.ts';

/** Holds the /tmp of a job's sandboxes. It is not in the job's folder, which the owner's `git clean` may take away. */
export function tempPath(worktrees: string, job: string): string {
  return `${scratchPath(worktrees, job)}.tmp`;
}

/** Removes what a job has needed only while it ran. What a process holds open must not keep the job from ending: `prune` takes it. */
export async function removeJobScratch(worktrees: string, job: string): Promise<void> {
  await Promise.allSettled([scratchPath(worktrees, job), tempPath(worktrees, job)].map((path) => removeTree(path)));
}
