import { commitTree, contains, mergeBase } from '../../git/commits.ts';
import { mergeAsForge } from '../../git/merge/forge-merge.ts';
import { git } from '../../git/git.ts';
import { candidateBranch } from '../../model/branches.ts';
import type { Outcome, OutcomeOf, Work } from '../../model/job.ts';
import { alteredFiles, mergeAroundBusyFiles, withLocksRegenerated } from '../checkout/busy-files.ts';
import { withMark } from '../checkout/marks.ts';
import { ownCommit } from '../checkout/own-commit.ts';
import { assignmentOf, type JobContext } from '../context.ts';

/**
 * Puts a head on top of the changes ahead of it in the train, as an update will once they are in the base. The task's
 * branch and folder are not touched. It is two commits on the base's tip, so that it merges there and shows what is whose.
 */
export async function buildCandidate(
  context: JobContext,
  { sha, onto, ahead }: Extract<Work, { kind: 'candidate' }>,
): Promise<Outcome> {
  const { root, spec } = context;
  const { task, branch } = assignmentOf(context);
  const others = `Ahead in the merge train: ${ahead.join(', ')}`;
  const parent = await ownCommit(context, onto, [spec.job.base], others, `chore: ${others}`);
  const both = await mergeAroundBusyFiles(context, sha, parent);
  const merged = await withLocksRegenerated(context, both, [sha, parent]);
  if (merged === undefined)
    return { kind: 'conflict', files: [...both.conflicts, ...both.locks.map(({ path }) => path)] };

  const unmarked = await ownCommit(context, merged, [parent], `${task.id}: ${task.title}`, task.title);
  const own = { from: await mergeBase(root, sha, parent), to: sha };
  const altered = await alteredFiles(context, own, { from: parent, to: unmarked });
  // The head's sign-off would be for another patch. Like a conflict, that is settled on the change's own branch.
  if (altered.length > 0) return { kind: 'conflict', files: altered };
  const commit = await withMark(context, unmarked);
  const tree = commit === unmarked ? merged : await git(root, ['rev-parse', `${commit}^{tree}`]);
  await git(root, ['update-ref', `refs/heads/${candidateBranch(branch, spec.job.id)}`, commit]);
  return { kind: 'built', commit, parent, tree, merges: await howItMerges(context, sha, parent, tree) };
}

/** A forge merges with git alone, and knows nothing of marks, changelogs or lock files. */
async function howItMerges(
  context: JobContext,
  head: string,
  parent: string,
  tree: string,
): Promise<OutcomeOf<'built'>['merges']> {
  const { root } = context;
  const tip = context.spec.job.base;
  if ((await mergeAsForge(root, head, parent)) === tree) return 'plainly';
  if (await contains(root, head, tip)) return 'later';
  const withBase = await mergeAroundBusyFiles(context, head, tip);
  const updated = await commitTree(root, withBase.tree, [head, tip], 'As if updated');
  return (await mergeAsForge(root, updated, parent)) !== undefined ? 'updated' : 'later';
}
