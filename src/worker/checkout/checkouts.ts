import { changedPaths } from '../../git/commits.ts';
import { makeScratch, scratchPath } from '../../git/scratch.ts';
import type { Base } from '../../git/own/settings.ts';
import { openWorktree } from '../../git/worktree.ts';
import { messageOf } from '../../model/errors.ts';
import { usefulLines } from '../../model/text/useful-lines.ts';
import { assignmentOf, type JobContext, Stopped } from '../context.ts';
import { prepareCheckout } from './prepare.ts';
import { setupFault } from './setup-fault.ts';

/** Makes the task's own repository and sets it up, if need be. Returns the commit that its branch is at. */
export async function readyWorktree(context: JobContext, start: string): Promise<string> {
  const assignment = assignmentOf(context);
  const head = await openWorktree(context.root, assignment, start, baseOf(context)).catch((error: unknown) => {
    // A new task's files are the base's, so every other task would meet the same.
    const ofBase =
      context.spec.job.work.kind === 'implement' && /(smudge|external) filter .*failed/.test(messageOf(error));
    throw ofBase ? setupFault(`git cannot check out ${context.spec.base}: ${messageOf(error)}`) : error;
  });
  const [failed] = await prepareCheckout(context, assignment.worktree, head);
  const { work, base } = context.spec.job;
  // Setup may be the very thing that a repair or a fix is sent to mend.
  if (failed && assignment.repairs === undefined && work.kind === 'implement') {
    const reason = `the setup command ${failed.command} failed: ${usefulLines(failed.output ?? '')}`;
    const top = work.on?.at(-1);
    // Unless the start has just the files that the change on top has passed with, it says nothing of the machine.
    if (top && (await changedPaths(context.root, top.head, base)).length > 0)
      throw new Stopped({ kind: 'unstackable', task: top.task, files: [], setup: reason });
    throw new Stopped({ kind: 'failed', reason, inSetup: true });
  }
  return head;
}

export function baseOf({ spec }: Pick<JobContext, 'spec'>): Base {
  return { name: spec.base, tip: spec.job.base, ...(spec.job.start && { pinned: true }) };
}

/** From here on the job takes this start of a stack for the base. */
export function standOn(context: JobContext, start: string): void {
  context.spec = { ...context.spec, job: { ...context.spec.job, base: start, start } };
}

/** A fresh checkout that cannot touch the task's branch, for the roles that only read. The supervisor removes it. */
export async function scratchAt({ root, spec }: JobContext, sha: string): Promise<string> {
  const path = scratchPath(spec.worktrees, spec.job.id);
  await makeScratch(root, path, sha, baseOf({ spec }));
  return path;
}
