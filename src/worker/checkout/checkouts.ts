import { resolveRef } from '../../git/commits.ts';
import { makeScratch, scratchPath } from '../../git/scratch.ts';
import { dirtyPaths, preparationOf, recordPreparation } from '../../git/worktree-status.ts';
import { openWorktree, worktreeState } from '../../git/worktree.ts';
import { someOf } from '../../model/text.ts';
import { lastLine } from '../agent/answer.ts';
import { assignmentOf, failure, type JobContext, Stopped } from '../context.ts';
import { prepareCheckout } from './prepare.ts';
import { clearStrayFiles } from './stray-files.ts';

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

/** Runs `test` on exactly the files of `sha`: in the task's worktree, unless somebody has edits there. */
export async function atExactHead<T>(
  context: JobContext,
  sha: string,
  test: (cwd: string) => Promise<T>,
  passed: (result: T) => boolean,
): Promise<T> {
  const assignment = assignmentOf(context);
  const { worktree } = assignment;
  await openWorktree(context.root, assignment, sha);
  if ((await worktreeState(worktree, sha)) !== 'clean') {
    context.log.heading(`${worktree} is not exactly ${sha}, so a fresh checkout is used`);
    return test(await scratchAt(context, sha));
  }

  let edited: string[] = [];
  try {
    const result = await test(worktree);
    await context.endProcesses();
    if ((await resolveRef(worktree, 'HEAD')) !== sha)
      throw failure('the worktree moved to another commit while it was being tested');
    edited = passed(result) ? await unexplainedEdits(worktree) : [];
    if (edited.length === 0) return result;

    // The commands may rewrite these files, or a person did meanwhile. A run where no person can be tells which.
    context.log.heading(`${someOf(edited)} changed during the run, so it is repeated in a fresh checkout`);
    const scratch = await scratchAt(context, sha);
    const repeated = await test(scratch);
    const rewritten = await unexplainedEdits(scratch);
    const preparation = await preparationOf(worktree);
    if (preparation)
      await recordPreparation(worktree, {
        ...preparation,
        rewritten: [...(preparation.rewritten ?? []), ...rewritten],
      });
    edited = edited.filter((path) => !rewritten.includes(path));
    return repeated;
  } finally {
    await context.endProcesses();
    if (edited.length === 0 && (await resolveRef(worktree, 'HEAD')) === sha) await clearStrayFiles(context, worktree);
  }
}

async function unexplainedEdits(cwd: string): Promise<string[]> {
  const known = (await preparationOf(cwd))?.rewritten ?? [];
  return (await dirtyPaths(cwd))
    .filter(({ path, code }) => code !== '??' && !known.includes(path))
    .map(({ path }) => path);
}
