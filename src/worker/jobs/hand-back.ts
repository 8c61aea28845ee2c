import { noteByHand, saveWhatWasWritten, stageResolved } from '../../git/own/by-hand.ts';
import { openWorktree } from '../../git/worktree.ts';
import type { Outcome } from '../../model/job.ts';
import { someOf } from '../../model/text/text.ts';
import { baseUnder, commitEdit, markEdit, workBetween } from '../agent/edit.ts';
import { baseOf } from '../checkout/checkouts.ts';
import { keepOut } from '../checkout/prepare.ts';
import { assignmentOf, failure, type JobContext } from '../context.ts';

/** Commits what the owner has left in the task's folder, and marks the task done. */
export async function handBack(context: JobContext): Promise<Outcome> {
  const assignment = assignmentOf(context);
  await openWorktree(context.root, assignment, context.spec.job.base, baseOf(context));
  await noteByHand(assignment.worktree);
  await keepOut(context, assignment.worktree);
  const marked = await stageResolved(context.root, assignment.worktree);
  if (marked.length > 0) throw failure(`a conflict's markers are still in ${someOf(marked)}`);
  const work = await commitEdit(context, `${assignment.task.title} (by hand)`);
  await saveWhatWasWritten(context.root, assignment.worktree);
  if ((await workBetween(context, await baseUnder(context, work), work)).length === 0)
    throw failure(`nothing outside the roadmap is changed in ${assignment.worktree}`);
  return markEdit(context, work, 'The owner has worked on this change by hand.');
}
