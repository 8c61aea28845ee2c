import { fastForward } from '../../git/own/commit-work.ts';
import { openWorktree } from '../../git/worktree.ts';
import type { Outcome } from '../../model/job.ts';
import { baseUnder } from '../agent/edit.ts';
import { baseOf } from '../checkout/checkouts.ts';
import { treeWithAddition } from '../checkout/marks.ts';
import { ownCommit } from '../checkout/own-commit.ts';
import { assignmentOf, type JobContext } from '../context.ts';

/** Writes an accepted follow-up into the roadmap, with no model. A roadmap of another shape is left to an implementer. */
export async function addTask(context: JobContext): Promise<Outcome> {
  const { root, spec } = context;
  const assignment = assignmentOf(context);
  const tip = await openWorktree(root, assignment, spec.job.base, baseOf(context));
  const tree = await treeWithAddition(context, tip);
  if (tree === undefined) return { kind: 'unchanged', summary: 'an implementer has to write it into this roadmap' };
  const { title } = assignment.task;
  const head = await ownCommit(context, tree, [tip], title, `chore: ${title}`);
  await fastForward(root, assignment, head);
  return { kind: 'done', head, base: await baseUnder(context, head), summary: 'The owner accepted this follow-up.' };
}
