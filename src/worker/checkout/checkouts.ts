import { makeScratch, scratchPath } from '../../git/scratch.ts';
import { openWorktree } from '../../git/worktree.ts';
import { lastLine } from '../agent/answer.ts';
import { assignmentOf, type JobContext, Stopped } from '../context.ts';
import { prepareCheckout } from './prepare.ts';

/** The task's own worktree, made and set up if need be. An agent works there or not at all. */
export async function readyWorktree(context: JobContext, start: string): Promise<string> {
  const assignment = assignmentOf(context);
  await openWorktree(context.root, assignment, start);
  const [failed] = await prepareCheckout(context, assignment.worktree);
  // Setup may be the very thing that a repair or a fix is sent to mend.
  if (failed && assignment.repairs === undefined && context.spec.job.work.kind === 'implement') {
    const reason = `the setup command ${failed.command} failed: ${lastLine(failed.output ?? '')}`;
    throw new Stopped({ kind: 'failed', reason, inSetup: true });
  }
  return assignment.worktree;
}

/** A fresh checkout that cannot touch the task's branch, for the roles that only read. The supervisor removes it. */
export async function scratchAt({ root, spec }: JobContext, sha: string): Promise<string> {
  const path = scratchPath(spec.worktrees, spec.job.id);
  await makeScratch(root, path, sha, { name: spec.base, tip: spec.job.base });
  return path;
}
