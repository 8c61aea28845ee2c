import { existsSync } from 'node:fs';
import { fastForward } from '../../git/own/commit-work.ts';
import { contains, mergeTrees, resolveRef } from '../../git/commits.ts';
import { openWorktree, worktreeState } from '../../git/worktree.ts';
import { mayBeDoneAlready } from '../../model/already-done.ts';
import { disputeIn } from '../../model/done.ts';
import type { Layer, Outcome } from '../../model/job.ts';
import { fenced } from '../../model/text/text.ts';
import { parseQuestion, withoutAnswer } from '../agent/answer.ts';
import { agentIn, answerOf, ask } from '../agent/ask.ts';
import { baseOf, readyWorktree, scratchAt, standOn } from '../checkout/checkouts.ts';
import { assignmentOf, failure, type JobContext, Stopped } from '../context.ts';
import { askToEdit, baseUnder, commitEdit, markEdit, workBetween } from '../agent/edit.ts';
import { hostedLog } from '../agent/hosted-log.ts';
import { inheritedWork } from '../agent/inherited-work.ts';
import { buildPrompt } from '../agent/prompt.ts';
import { ownCommit } from '../checkout/own-commit.ts';

const RESUMED =
  'An earlier attempt left work in this worktree. Look at `git status` and `git log`, keep what is sound, and go on from there.';

const DISPUTE =
  'Testers can be wrong. If the behaviour is right as it is, or the command asks for the wrong thing, change nothing. Write a line `DISPUTE: <why>`, and end with `RESULT: done`. The task is then dropped, and the owner is told.';

/** Drafts the task in its own worktree, after a planner if there is one. */
export async function implement(context: JobContext, on?: Layer[]): Promise<Outcome> {
  const { task, repairs, adds, worktree } = assignmentOf(context);
  const isNew = !existsSync(worktree);
  if (on) standOn(context, await (await import('../checkout/stack-start.ts')).makeStart(context, on));
  await catchUp(context);
  const start = await readyWorktree(context, context.spec.job.base);
  const base = await baseUnder(context, start);
  const untouched = isNew ? start === base : (await worktreeState(context.root, worktree, base)) === 'clean';
  const summary = await askToEdit(context, base, {
    "The forge's CI log": repairs && (await hostedLog(context, repairs)),
    'The plan': await planFor(context, start),
    'Work that it inherits': await inheritedWork(context),
    'If the finding is wrong': task.fix === 'finding' ? DISPUTE : undefined,
    'Work so far': untouched ? undefined : RESUMED,
  });
  const disputed = task.fix === 'finding' ? disputeIn(summary) : undefined;
  if (disputed !== undefined && (await worktreeState(context.root, worktree, base)) === 'clean')
    return { kind: 'blocked', reason: disputed, disputed: true };
  const work = await commitEdit(context, task.title);
  if (
    !adds &&
    !mayBeDoneAlready(task, [summary]) &&
    (await workBetween(context, await baseUnder(context, work), work)).length === 0
  )
    throw failure('the implementer said that it was done, but changed nothing outside the roadmap');
  return markEdit(context, work, summary);
}

/** A further attempt starts from today's base, where the owner may have pushed what the last one lacked. */
async function catchUp(context: JobContext): Promise<void> {
  const { root, spec, log } = context;
  const assignment = assignmentOf(context);
  const tip = spec.job.base;
  const head = assignment.unborn ? undefined : await resolveRef(root, `refs/heads/${assignment.branch}`);
  if (head === undefined || (await contains(root, head, tip))) return;
  await openWorktree(root, assignment, tip, baseOf(context));
  const { tree, conflicts } = await mergeTrees(root, head, tip);
  if (conflicts.length > 0) return;
  const merged = (await contains(root, tip, head))
    ? tip
    : await ownCommit(context, tree, [head, tip], `Merge ${spec.base} into ${assignment.branch}`);
  await fastForward(root, assignment, merged).catch(() =>
    log.heading(`the worktree's edits keep it from catching up with ${spec.base}`),
  );
}

async function planFor(context: JobContext, sha: string): Promise<string | undefined> {
  const planner = agentIn(context, 'planner');
  if (!planner) return undefined;
  const cwd = await scratchAt(context, sha);
  const plan = answerOf(planner, await ask(context, planner, cwd, await buildPrompt(context, 'planner')));
  const question = parseQuestion(plan);
  if (question !== undefined) throw new Stopped({ kind: 'blocked', reason: question });
  return `Another model wrote this plan. Follow it, but where it and the task or the code differ, they are right.\n\n${fenced(withoutAnswer(plan), 'markdown')}`;
}
