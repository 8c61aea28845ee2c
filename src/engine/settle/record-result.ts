import { digest } from '../../model/digest.ts';
import type { MergeResult } from '../../model/forge.ts';
import type { Change, Ledger } from '../../model/ledger.ts';
import type { Action, ActionResult, Event } from '../../model/plan.ts';
import { isSameTalk } from '../../model/talk.ts';
import { short } from '../../model/text/text.ts';
import {
  rerunSubject,
  type Trouble,
  troubleWith,
  withFailure,
  withoutTrouble,
  withRateLimit,
} from '../../model/trouble.ts';
import { hasRunningJob } from '../dispatch/jobs.ts';
import type { Editing } from '../draft.ts';
import { describeJob } from '../explain/job-words.ts';
import { recordQueueResult } from '../queue/record.ts';
import { DELIVERIES } from '../troubles.ts';
import type { World } from '../world.ts';
import { finish } from './finish.ts';

export interface Recorded {
  event?: Event;
  /** Another tick would now find something new to do. */
  moved: boolean;
}

type Recording = Editing<Exclude<keyof Ledger, 'front' | 'train'>>;

/** A job that could not be started or ended is seen again by the next tick, so those two leave no trouble. */
type Request = Exclude<Action, { kind: 'start' | 'end-job' }>;

const FAILED: Partial<Record<Request['kind'], string>> = {
  publish: 'publish failed: ',
  merge: 'merge failed: ',
  dequeue: 'dequeue failed: ',
  rerun: 'the rerun was not taken: ',
  'record-done': 'its tracker could not be told: ',
  'publish-candidate': 'its candidate could not be published: ',
};

/** Work goes on without these, so they may be given up. */
const HAS_A_WAY_ROUND: Array<Request['kind']> = ['rerun', 'statuses', 'publish-candidate', 'discard'];

const NOT_MERGED = {
  queued: "it was handed to the forge's merge queue",
  moved: 'the base or the branch moved just before the merge',
  conflict: 'the forge found a conflict with the base, or wants the branch up to date',
};

/** Writes how an action went into `ledger`. */
export function recordResult(ledger: Recording, action: Action, result: ActionResult, world: World): Recorded {
  const { now } = world;
  const { task } = action;
  const change = ledger.changes.find((open) => open.task === task);
  const event = (kind: string, message: string): Event => ({ at: now, kind, task, message });

  if (result.kind === 'failed') {
    // A rate limit is nobody's fault.
    if (result.retryAt !== undefined) ledger.troubles = withRateLimit(ledger, result, now);
    else if (action.kind !== 'start' && action.kind !== 'end-job') recordFailure(ledger, action, result, now);
    return { event: event('action-failed', `${action.kind} failed: ${result.message}`), moved: result.secret === true };
  }
  if (action.kind === 'end-job') return { moved: true };
  if (action.kind === 'start') {
    const { id, agents, work } = action.job;
    const assigned = agents.map(({ role, alias, model }) => ({ role, alias, model }));
    const started = { ...event(`${work.kind}-started`, describeJob(action.job)), job: id, agents: assigned };
    return { event: work.kind === 'watch' ? undefined : started, moved: false };
  }

  if (result.kind === 'spoken-to') {
    if (change) change.merging = undefined;
    return { event: event('not-merged', 'somebody commented just before the merge'), moved: true };
  }
  recordQueueResult(ledger, action, result, now);
  if (action.kind === 'merge')
    return change && result.kind === 'merge'
      ? recordMerge(ledger, change, action.sha, result.result, world)
      : { moved: false };
  const subject = subjectOf(action);
  const mended = action.kind === 'publish' || action.kind === 'dequeue' ? DELIVERIES : [action.kind];
  ledger.troubles = withoutTrouble(ledger, subject, ...mended);

  switch (action.kind) {
    case 'collect': {
      ledger.finished = ledger.finished.map((line) =>
        line.leftover?.branch === action.branch ? { ...line, leftover: undefined } : line,
      );
      const kept =
        result.kind === 'collected' && result.kept
          ? `. The files that git ignored there are kept in ${result.kept}`
          : '';
      return { event: event('collected', `removed ${action.branch} and its worktree${kept}`), moved: false };
    }
    case 'ask':
      if (change && result.kind === 'asked') change.asked = { job: action.job, comment: result.comment };
      return { event: event('asked', 'its question was posted in its tracker'), moved: false };
    case 'say':
      for (const talk of ledger.talks ?? [])
        if (isSameTalk(talk, action)) talk.unsaid = talk.unsaid.filter(({ key }) => key !== action.key);
      return { event: event('replied', `posted a comment on #${action.pr}`), moved: false };
    case 'record-done':
      ledger.finished = ledger.finished.map((line) => (line.task === task ? { ...line, untold: undefined } : line));
      return { event: event('recorded', 'its tracker has been told that it is done'), moved: true };
    case 'rerun': {
      if (result.kind === 'no-rerun') {
        const detail = `the forge no longer reruns the CI jobs of ${short(action.sha)}, so their failure stands`;
        ledger.troubles = withFailure(ledger, { action: 'rerun', subject, cause: 'refused', detail, at: now });
        return { event: event('not-rerun', detail), moved: true };
      }
      if (change?.base_rerun?.sha === action.sha) {
        change.base_rerun = { ...change.base_rerun, unsent: undefined, at: now };
        const message = `running the base's CI at ${short(action.sha)} again, to see whether it fails too`;
        return { event: event('rerun', message), moved: true };
      }
      const owner = (action.candidate ? change?.candidate : change) ?? ledger.base;
      owner.rerun &&= { ...owner.rerun, unsent: undefined, at: now };
      return { event: event('rerun', `rerunning the failed CI jobs of ${short(action.sha)}`), moved: true };
    }
    case 'dequeue':
      return { event: event('dequeued', `took #${action.pr} out of the forge's merge queue`), moved: true };
    case 'statuses':
      if (change) change.shown = digest([action.sha, action.statuses]);
      return { moved: false };
    case 'publish': {
      if (!change || result.kind !== 'published') return { moved: false };
      const { number, url, title, uninvited } = result;
      Object.assign(change, { pr: number, url, titled: title, pushed: { sha: action.sha, at: now } });
      change.uninvited = uninvited ?? change.uninvited;
      ledger.next_change = Math.max(ledger.next_change, number + 1);
      notePushTaken(ledger, 'publish');
      const message = `published ${short(action.sha)} as #${number}${uninvited ? `. ${uninvited}` : ''}`;
      return { event: event('published', message), moved: true };
    }
    case 'publish-candidate': {
      if (result.kind !== 'published') return { moved: false };
      const message = `published its candidate ${short(action.sha)} as #${result.number}`;
      return { event: event('candidate-published', message), moved: true };
    }
    case 'discard':
      return { moved: false };
  }
}

function recordMerge(ledger: Recording, change: Change, sha: string, result: MergeResult, world: World): Recorded {
  const [at, subject] = [world.now, change.task];
  if (result.state === 'merged') {
    change.merged = { head: sha, commit: result.commit, at };
    ledger.troubles = withoutTrouble(ledger, subject, ...DELIVERIES);
    notePushTaken(ledger, 'merge');
    return { event: hasRunningJob(change) ? undefined : finish(ledger, change, world), moved: true };
  }
  const detail = result.state === 'refused' ? result.reason : NOT_MERGED[result.state];
  const recorded = { event: { at, kind: 'not-merged', task: subject, message: detail }, moved: true };
  const before = troubleWith(ledger, 'merge', subject);
  if (result.state === 'queued') {
    // Other failures stay counted: a forge's queue that throws the change out each time must not be fed for ever.
    if (before && ['refused', 'push-denied', 'outage'].includes(before.cause))
      ledger.troubles = withoutTrouble(ledger, subject, 'merge');
    return recorded;
  }

  const repeated = before?.cause === result.state && before.sha === sha;
  // The forge's rules may want the statuses that it has yet to take, which needs no owner.
  const refused = result.state === 'refused' && !troubleWith(ledger, 'statuses', subject);
  // An update answers a conflict. One that comes again on the same head is paused like any failure.
  const cause = refused ? 'refused' : result.state === 'conflict' && !repeated ? 'conflict' : 'unknown';
  ledger.troubles = withFailure(ledger, { action: 'merge', subject, cause, detail, sha, at });
  return refused && repeated ? { moved: false } : recorded;
}

function recordFailure(
  ledger: Recording,
  request: Request,
  { message, denied, secret }: Extract<ActionResult, { kind: 'failed' }>,
  at: number,
): void {
  const [action, subject] = [request.kind, subjectOf(request)];
  if (secret && request.kind === 'publish') {
    ledger.troubles = withFailure(ledger, {
      action,
      subject,
      cause: 'secret',
      detail: message,
      sha: request.sha,
      at,
      until: at,
    });
    return;
  }
  let cause: Trouble['cause'] = HAS_A_WAY_ROUND.includes(action) ? 'unknown' : 'outage';
  if (action === 'publish' || action === 'merge') {
    if (troubleWith(ledger, action, subject)?.cause === 'own-push-denied') cause = 'own-push-denied';
    else if (denied) cause = 'push-denied';
  }
  ledger.troubles = withFailure(ledger, { action, subject, cause, detail: (FAILED[action] ?? '') + message, at });
}

/** The remote takes such pushes. Those that failed are tried at once, and a new failure is their own fault. */
function notePushTaken(ledger: Recording, action: 'publish' | 'merge'): void {
  ledger.troubles = ledger.troubles.map((one) =>
    one.action === action && (one.cause === 'push-denied' || one.cause === 'outage')
      ? { ...one, cause: 'own-push-denied', count: 1, until: one.at }
      : one,
  );
}

function subjectOf(request: Request): string {
  if (request.kind === 'rerun') return rerunSubject(request);
  if (request.kind === 'say') return request.key;
  if (request.kind === 'ask') return request.job;
  return 'branch' in request ? request.branch : request.task;
}
