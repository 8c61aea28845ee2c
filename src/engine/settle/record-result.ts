import { digest } from '../../model/digest.ts';
import type { MergeResult } from '../../model/forge.ts';
import type { ActionFailure, Change, Ledger, Leftover, Rerun, Throwaway, Untold } from '../../model/ledger.ts';
import type { Action, ActionResult, Event } from '../../model/plan.ts';
import { short } from '../../model/text/text.ts';
import { ACTION_FAILURES_IN_A_ROW } from '../change/failures/blockers.ts';
import { notePushTaken, refusedPush } from '../change/failures/refused-pushes.ts';
import { hasRunningJob } from '../dispatch/jobs.ts';
import type { Editing } from '../draft.ts';
import { describeJob } from '../explain/job-words.ts';
import type { World } from '../world.ts';
import { finish } from './finish.ts';

export interface Recorded {
  event?: Event;
  /** Another tick would now find something new to do. */
  moved: boolean;
}

/** Writes how an action went into `ledger`. */
export function recordResult(ledger: Ledger, action: Action, result: ActionResult, world: World): Recorded {
  const { now } = world;
  const { task } = action;
  const change = ledger.changes.find((open) => open.task === task);
  const event = (kind: string, message: string): Event => ({ at: now, kind, task, message });

  if (result.kind === 'failed') {
    recordFailure(ledger, action, change, result, now);
    return { event: event('action-failed', `${action.kind} failed: ${result.message}`), moved: false };
  }
  switch (action.kind) {
    case 'start': {
      const { id, agents, work } = action.job;
      const assigned = agents.map(({ role, alias, model }) => ({ role, alias, model }));
      const started = { ...event(`${work.kind}-started`, describeJob(action.job)), job: id, agents: assigned };
      return { event: work.kind === 'watch' ? undefined : started, moved: false };
    }
    case 'end-job':
      return { moved: true };
    case 'collect':
      editLeftover(ledger, action.branch, () => undefined);
      return { event: event('collected', `removed ${action.branch} and its worktree`), moved: false };
    case 'ask':
      if (change && result.kind === 'asked') change.asked = { job: action.job, comment: result.comment };
      return { event: event('asked', 'its question was posted in its tracker'), moved: false };
    case 'record-done':
      editUntold(ledger, action.task, () => undefined);
      return { event: event('recorded', 'its tracker has been told that it is done'), moved: true };
    case 'rerun':
      if (result.kind === 'no-rerun') {
        const message = `the forge no longer reruns the CI jobs of ${short(action.sha)}, so their failure stands`;
        const lastFailure = { kind: 'failed', message, count: ACTION_FAILURES_IN_A_ROW, at: now } as const;
        editRerun(rerunOwner(ledger, change, action), (old) => ({ ...old, lastFailure }));
        return { event: event('not-rerun', message), moved: true };
      }
      editRerun(rerunOwner(ledger, change, action), ({ sha, attempt, count, checks }) => ({
        sha,
        attempt,
        count,
        checks,
        at: now,
      }));
      return { event: event('rerun', `rerunning the failed CI jobs of ${short(action.sha)}`), moved: true };
    case 'dequeue':
      // Its stay in the queue was counted as a failure to merge, which this was not.
      if (change) change.lastFailure = undefined;
      return { event: event('dequeued', `took #${action.pr} out of the forge's merge queue`), moved: true };
    case 'statuses':
      if (change) Object.assign(change, { shown: digest([action.sha, action.statuses]), statusFailure: undefined });
      return { moved: false };
    case 'publish':
      if (!change || result.kind !== 'published') return { moved: false };
      Object.assign(change, {
        pr: result.number,
        url: result.url,
        titled: result.title,
        uninvited: result.uninvited ?? change.uninvited,
        pushed: { sha: action.sha, at: now },
        lastFailure: undefined,
      });
      ledger.next_change = Math.max(ledger.next_change, result.number + 1);
      notePushTaken(ledger, 'publish');
      return {
        event: event(
          'published',
          `published ${short(action.sha)} as #${result.number}${result.uninvited ? `. ${result.uninvited}` : ''}`,
        ),
        moved: true,
      };
    case 'publish-candidate':
      if (!change || result.kind !== 'published') return { moved: false };
      change.candidate = { branch: action.branch, pr: result.number, url: result.url, at: now };
      return {
        event: event('candidate-published', `published its candidate ${short(action.sha)} as #${result.number}`),
        moved: true,
      };
    case 'discard':
      editThrowaway(ledger, action.branch, () => undefined);
      return { moved: false };
    case 'merge':
      return change && result.kind === 'merge'
        ? recordMerge(ledger, change, action.sha, result.result, world)
        : { moved: false };
  }
}

function recordMerge(ledger: Ledger, change: Change, sha: string, result: MergeResult, world: World): Recorded {
  const { now } = world;
  if (result.state === 'merged') {
    change.merged = { head: sha, commit: result.commit, at: now };
    notePushTaken(ledger, 'merge');
    return { event: hasRunningJob(change) ? undefined : finish(ledger, change, world), moved: true };
  }
  if (result.state === 'conflict' && result.outdated && ledger.train) ledger.train.outdated_at = now;
  // Being queued counts as a failure too: a forge's queue that throws the change out each time must not be fed for ever.
  const [kind, message]: [ActionFailure['kind'], string] =
    result.state === 'refused'
      ? // The forge's rules may want the statuses that it has yet to take, which needs no owner.
        [change.statusFailure ? 'failed' : 'refused', result.reason]
      : [result.state === 'conflict' ? 'conflict' : 'failed', NOT_MERGED[result.state]];
  const repeated = change.lastFailure?.kind === kind && change.lastFailure.sha === sha;
  change.lastFailure = {
    ...failureAfter(change.lastFailure, message, now),
    kind: repeated && kind === 'conflict' ? 'failed' : kind,
    sha,
  };
  if (kind === 'refused' && repeated) return { moved: false };
  return { event: { at: now, kind: 'not-merged', task: change.task, message }, moved: true };
}

const NOT_MERGED = {
  queued: "it was handed to the forge's merge queue",
  moved: 'the base or the branch moved just before the merge',
  conflict: 'the forge found a conflict with the base, or wants the branch up to date',
};

function recordFailure(
  ledger: Ledger,
  action: Action,
  change: Change | undefined,
  { message, retryAt, denied }: Extract<ActionResult, { kind: 'failed' }>,
  now: number,
): void {
  if (retryAt !== undefined) ledger.forge_not_before = retryAt;
  // A rate limit is nobody's fault. A job that could not be started or ended is seen again by the next tick.
  else if (action.kind === 'collect')
    editLeftover(ledger, action.branch, (old) => ({
      ...old,
      lastFailure: failureAfter(old.lastFailure, message, now),
    }));
  else if (action.kind === 'record-done')
    editUntold(ledger, action.task, (old) => ({
      ...old,
      lastFailure: failureAfter(old.lastFailure, `its tracker could not be told: ${message}`, now),
    }));
  else if (change?.asked && action.kind === 'ask')
    change.asked.lastFailure = failureAfter(change.asked.lastFailure, message, now);
  else if (action.kind === 'rerun')
    editRerun(rerunOwner(ledger, change, action), (old) => ({
      ...old,
      lastFailure: failureAfter(old.lastFailure, `the rerun was not taken: ${message}`, now),
    }));
  else if (action.kind === 'discard')
    editThrowaway(ledger, action.branch, (old) => ({
      ...old,
      lastFailure: failureAfter(old.lastFailure, message, now),
    }));
  else if (change?.candidate && action.kind === 'publish-candidate')
    change.candidate.lastFailure = failureAfter(
      change.candidate.lastFailure,
      `its candidate could not be published: ${message}`,
      now,
    );
  else if (change && action.kind === 'statuses')
    change.statusFailure = failureAfter(change.statusFailure, message, now);
  else if (change && action.kind !== 'start' && action.kind !== 'end-job') {
    const push = denied && refusedPush(action, change.lastFailure);
    change.lastFailure = {
      ...failureAfter(change.lastFailure, `${action.kind} failed: ${message}`, now),
      ...(push && { push }),
    };
  }
}

function failureAfter(before: ActionFailure | undefined, message: string, at: number): ActionFailure {
  return { kind: 'failed', message, count: (before && before.kind !== 'refused' ? before.count : 0) + 1, at };
}

function editThrowaway({ train }: Ledger, branch: string, edit: (old: Throwaway) => Throwaway | undefined): void {
  if (train) train.branches = train.branches?.flatMap((one) => (one.branch === branch ? (edit(one) ?? []) : one));
}

function rerunOwner(ledger: Ledger, change: Change | undefined, action: { candidate?: boolean }): { rerun?: Rerun } {
  return (action.candidate ? change?.candidate : change) ?? ledger.base;
}

function editRerun(owner: { rerun?: Rerun }, edit: (old: Rerun) => Rerun): void {
  owner.rerun &&= edit(owner.rerun);
}

function editLeftover(ledger: Ledger, branch: string, edit: (old: Leftover) => Leftover | undefined): void {
  ledger.finished = ledger.finished.map((line) =>
    line.leftover?.branch === branch ? { ...line, leftover: edit(line.leftover) } : line,
  );
}

export function editUntold(ledger: Editing<'finished'>, task: string, edit: (old: Untold) => Untold | undefined): void {
  ledger.finished = ledger.finished.map((line) =>
    line.task === task && line.untold ? { ...line, untold: edit(line.untold) } : line,
  );
}
