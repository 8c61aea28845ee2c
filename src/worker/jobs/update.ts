import { fastForward } from '../../git/own/commit-work.ts';
import { mergeBase } from '../../git/commits.ts';
import { git } from '../../git/git.ts';
import { asUpdate } from '../../git/own/task-branch.ts';
import { openWorktree } from '../../git/worktree.ts';
import type { OutcomeOf, Work } from '../../model/job.ts';
import { short } from '../../model/text/text.ts';
import { announceMove } from '../../store/job-folder.ts';
import { assignmentOf, failure, type JobContext } from '../context.ts';
import { baseUnder } from '../agent/edit.ts';
import { alteredFiles, mergeAroundBusyFiles, withLocksRegenerated } from '../checkout/busy-files.ts';
import { baseOf } from '../checkout/checkouts.ts';
import { closeOpenMerge } from '../checkout/stray-files.ts';
import { withMark } from '../checkout/marks.ts';
import { ownCommit } from '../checkout/own-commit.ts';

/**
 * Merges `onto` into the branch and marks the task, with no model. The commits are made away from the worktree, which
 * then moves in one step, so a conflict or a crash leaves it as it was. `finish` may give another commit with the same files.
 */
export async function update(
  context: JobContext,
  { sha, onto, foreign }: Omit<Extract<Work, { kind: 'update' }>, 'kind'>,
  finish?: (merged: OutcomeOf<'updated'>) => Promise<OutcomeOf<'updated'>>,
): Promise<OutcomeOf<'updated' | 'conflict'>> {
  const { root } = context;
  const assignment = assignmentOf(context);
  const start = await openWorktree(root, assignment, sha ?? onto, baseOf(context));

  let merged = sha ?? onto;
  let mergedTree: string | undefined;
  const before = { from: await mergeBase(root, merged, onto), to: merged };
  if (before.from === merged) merged = onto;
  else if (before.from !== onto) {
    const both = await mergeAroundBusyFiles(context, merged, onto);
    mergedTree = await withLocksRegenerated(context, both, [merged, onto]);
    if (mergedTree === undefined)
      return { kind: 'conflict', files: [...both.conflicts, ...both.locks.map(({ path }) => path)] };
    merged = await ownCommit(
      context,
      mergedTree,
      [merged, onto],
      `Merge ${foreign ? short(onto) : context.spec.base} into ${assignment.branch}`,
    );
  }
  const altered =
    foreign || merged === before.to ? [] : await alteredFiles(context, before, { from: onto, to: merged });
  const head = await withMark(context, merged);
  if (head === sha) throw failure(`${assignment.task.id} could not be marked done in ${assignment.task.file}`);
  const tree = (head === merged ? mergedTree : undefined) ?? (await git(root, ['rev-parse', `${head}^{tree}`]));
  // The head contains `onto`, so that is their merge base.
  const base = onto === context.spec.job.base ? onto : await baseUnder(context, head);
  const plain: OutcomeOf<'updated'> = { kind: 'updated', head, tree, base, ...(altered.length > 0 && { altered }) };
  const outcome = (await finish?.(plain)) ?? plain;

  await closeOpenMerge(context, assignment.worktree, start);
  await announceMove(context.folder, { branch: assignment.branch, outcome });
  await asUpdate(assignment, outcome.head, () => fastForward(root, assignment, head, outcome.head));
  return outcome;
}
