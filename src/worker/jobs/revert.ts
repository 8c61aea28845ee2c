import { commitTree, contains, mergeTrees } from '../../git/commits.ts';
import { fastForward } from '../../git/own/commit-work.ts';
import { treeWith } from '../../git/tree-files.ts';
import { openWorktree } from '../../git/worktree.ts';
import type { Outcome } from '../../model/job.ts';
import { commandLine } from '../../model/remedy.ts';
import { short } from '../../model/text/text.ts';
import { workBetween } from '../agent/edit.ts';
import { baseOf } from '../checkout/checkouts.ts';
import { taskFilesAt, withMark } from '../checkout/marks.ts';
import { ownCommit } from '../checkout/own-commit.ts';
import { assignmentOf, failure, type JobContext } from '../context.ts';

/**
 * Undoes a task's commit on the base's tip, with no model. The roadmap is kept out of that, since the marks beside the
 * task's would conflict: its mark is taken off afterwards.
 */
export async function revert(context: JobContext): Promise<Outcome> {
  const { root, spec } = context;
  const assignment = assignmentOf(context);
  const { task, reverts } = assignment;
  if (!reverts) throw new Error(`${task.id} is not a revert`);
  const [tip, { commit }] = [spec.job.base, reverts];
  const giveUp = `If that is right: ${commandLine({ verb: 'cancel', task: task.id })}`;
  if (!(await contains(root, tip, commit))) throw failure(`${short(commit)} is not on ${spec.base}. ${giveUp}`);

  const without = await treeWith(root, `${commit}^`, await taskFilesAt(context, commit));
  const { tree, conflicts } = await mergeTrees(root, tip, await commitTree(root, without, [commit], task.title));
  if (conflicts.length > 0) return { kind: 'conflict', files: conflicts };
  const undone = await ownCommit(context, tree, [tip], task.title, task.title);
  if ((await workBetween(context, tip, undone)).length === 0)
    throw failure(`nothing that ${short(commit)} changed is left on ${spec.base}. ${giveUp}`);
  const head = await withMark(context, undone);
  await openWorktree(root, assignment, tip, baseOf(context));
  await fastForward(root, assignment, head);
  return { kind: 'done', head, base: tip, summary: `This reverts commit ${commit}.` };
}
