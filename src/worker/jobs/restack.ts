import { changedPaths } from '../../git/commits.ts';
import { git } from '../../git/git.ts';
import { unpublished } from '../../git/history.ts';
import { mergeUnderWay } from '../../git/merge/open-merge.ts';
import { stagedIn } from '../../git/own/files.ts';
import { workIn } from '../../git/own/preparation.ts';
import { authorsCommits } from '../../git/own/seal.ts';
import { commitStart, newestStart } from '../../git/stack-start.ts';
import { openWorktree } from '../../git/worktree.ts';
import type { Layer, Outcome, OutcomeOf } from '../../model/job.ts';
import { commitEdit, workBetween } from '../agent/edit.ts';
import { baseOf, standOn } from '../checkout/checkouts.ts';
import { asOneCommit } from '../checkout/own-commit.ts';
import { makeStart } from '../checkout/stack-start.ts';
import { assignmentOf, type JobContext } from '../context.ts';
import { update } from './update.ts';

/** Moves a stacked change to a new start. That is an update like any other, until nothing is left under the change. */
export async function restack(
  context: JobContext,
  { sha, tip, on }: { sha: string; tip: string; on: Layer[] },
): Promise<Outcome> {
  const before = context.spec.job.base;
  const start = await makeStart(context, on);
  const moving = await changedPaths(context.root, before, start);
  const kept = moving.length === 0 ? [] : await editsInTheWay(context, sha, moving);
  const head = kept.length === 0 ? sha : await commitEdit(context, 'Keep uncommitted work');
  // A task that was found done already has no patch, so what was reviewed and approved is its start.
  const isEmpty = moving.length > 0 && (await workBetween(context, before, head)).length === 0;
  const unseen = isEmpty ? await workBetween(context, before, start) : [];
  standOn(context, start);
  const outcome = await update(context, { sha: head, onto: start, foreign: false }, async (merged) => {
    const altered = [...new Set([...kept, ...unseen, ...(merged.altered ?? [])])];
    const sameTree = moving.length === 0 && merged.tree === (await git(context.root, ['rev-parse', `${sha}^{tree}`]));
    const moved = { ...merged, base: tip, ...(altered.length > 0 && { altered }), ...(sameTree && { sameTree }) };
    return on.length > 0 ? moved : { ...moved, ...(await offStack(context, { head: merged.head, start, tip })) };
  });
  if (outcome.kind === 'conflict') return { ...outcome, start };
  // The folder's `origin` is the remote again, and no longer leads to a start.
  if (on.length === 0)
    await openWorktree(context.root, assignmentOf(context), outcome.head, { name: context.spec.base, tip });
  return outcome;
}

/** Uncommitted edits, as of an agent that was interrupted, to files that the move changes. Others just stay in the folder. */
async function editsInTheWay(context: JobContext, sha: string, moving: string[]): Promise<string[]> {
  const assignment = assignmentOf(context);
  const { worktree } = assignment;
  await openWorktree(context.root, assignment, sha, baseOf(context));
  if (await mergeUnderWay(worktree)) return [];
  const edits = [...(await workIn(context.root, worktree)), ...(await stagedIn(context.root, worktree, sha))];
  return edits.map(({ path }) => path).filter((path) => moving.includes(path));
}

/** The change as one commit on the base, so that no start, and nothing that was ever in one, is pushed with it. */
async function offStack(
  context: JobContext,
  { head, start, tip }: Record<'head' | 'start' | 'tip', string>,
): Promise<Pick<OutcomeOf<'updated'>, 'head' | 'commits'>> {
  const whole = await asOneCommit(context, head, [start], await floorOf(context, tip));
  return { head: whole, commits: await authorsCommits(context.root, whole, [`${whole}^@`]) };
}

/** No branch is ever force-pushed, so what a person has pushed stays under it. A start with nothing on it then ends the stack. */
async function floorOf(context: JobContext, tip: string): Promise<string[]> {
  const { root, spec } = context;
  const { pushedByHand: pushed } = assignmentOf(context);
  // With no remote, the branch itself passes for the pushed one.
  if (pushed === undefined || (await unpublished(root, pushed, [tip])).commits.length > 0) return [tip];
  const made = { base: tip, job: spec.job.id, before: await newestStart(root, [pushed], tip) };
  return [pushed, await commitStart(root, `${tip}^{tree}`, made, `${spec.base} as it is now`)];
}
