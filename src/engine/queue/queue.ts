import { isGateWork } from '../../model/job.ts';
import type { Change } from '../../model/ledger.ts';
import type { Delay } from '../../model/plan.ts';
import { waitForRepair } from '../change/fix.ts';
import type { Progress } from '../change/next-steps.ts';
import type { ChangeWithHead } from '../change/state.ts';
import { type Step, update, wait } from '../change/step.ts';
import { hasRunningJob } from '../dispatch/jobs.ts';
import type { Draft } from '../draft.ts';
import { firstPending, gateOf } from '../gates/table.ts';
import { behindForge, halt, type Situation } from '../situation.ts';
import { awaitsVerdict, keepsPlace, placeKeptUntil } from './keeps-place.ts';

// The merge queue. Only this file writes its state: the ledger's `front`, and each change's `queued_at` and `ready`.

/** The first update brings the front up to date. Each further one is a restart, and it is allowed two. */
const FRONT_UPDATES = 3;

/** Gives one change the front of the merge queue, and returns the queue in order. */
export function arrangeQueue(draft: Draft<'front' | 'changes'>, progress: ReadonlyMap<Change, Progress>): Change[] {
  const { ledger, now } = draft;
  const queue: Change[] = [];
  for (const [change, reached] of progress) {
    if (change.lastFailure?.kind === 'refused') sendBack(draft, change, change.lastFailure.at);
    const isFront = ledger.front?.task === change.task;
    if (ledger.front && isFront && awaitsRunner(draft, change)) ledger.front.since = now;
    if (reached.stage === 'ready') change.ready = reached.state.head;
    const queued = isQueued(draft, change, reached, isFront);
    if (queued || reached.stage === 'ready') change.queued_at ??= now;
    if (queued) queue.push(change);
  }

  let front = queue.find((change) => change.task === ledger.front?.task);
  if (front && !halt(draft) && hasHadItsTurn(draft, progress.get(front))) {
    front.queued_at = now + 1;
    front = undefined;
  }
  const rank = (change: Change): number => (change === front ? 0 : change.lastFailure?.kind === 'refused' ? 2 : 1);
  queue.sort((a, b) => rank(a) - rank(b) || (a.queued_at ?? now) - (b.queued_at ?? now));
  if (!front && !halt(draft)) ledger.front = queue[0] && { task: queue[0].task, since: now, updates: 0 };
  return queue;
}

/** An update of this change has been started. */
export function countUpdate({ ledger }: Draft<'front'>, change: Change): void {
  if (ledger.front?.task === change.task) ledger.front.updates++;
}

/** What a change that has passed its own gates does in the queue. */
export function queueStep(situation: Situation, state: ChangeWithHead, queue: Change[]): Step {
  const { git, now } = situation;
  const outside = keptOut(situation, state);
  if (outside) return wait(outside);
  const front = queue[0];
  if (front && front !== state.change) return wait(behind(situation, front));
  if (behindForge(situation)) return wait({ reason: 'forge', detail: `${git.base} has just moved`, until: now });
  if (needsUpdate(situation, state)) return update(state.head, git.tip);
  return firstPending('front', situation, state) ?? { kind: 'merge', sha: state.head };
}

function isQueued(situation: Situation, change: Change, reached: Progress, isFront: boolean): boolean {
  if (reached.stage === 'ready') return !keptOut(situation, reached.state);
  if (isFront && (reached.stage === 'testing' || awaitsVerdict(reached.steps))) return true;
  return keepsPlace(situation, change, reached.steps);
}

function behind(situation: Situation, front: Change): Delay {
  const { ledger, config, git, now } = situation;
  const delay: Delay = { reason: 'queue', detail: `queued behind ${front.task}`, on: [front.task] };
  const kept = placeKeptUntil(situation, front);
  if (kept === undefined || kept < now || !hasRunningJob(front)) return delay;
  const turnEnds = (ledger.front?.since ?? now) + config.limits.queue_timeout;
  const detail = `${delay.detail}, which keeps its place after a clash with ${git.base}`;
  return { ...delay, detail, until: Math.min(kept, turnEnds) + 1 };
}

/** A merge that was refused ends the turn in which it was asked for. */
function sendBack({ ledger }: Draft<'front' | 'changes'>, change: Change, refusedAt: number): void {
  change.queued_at = Math.max(change.queued_at ?? 0, refusedAt);
  if (ledger.front?.task === change.task && ledger.front.since <= refusedAt) ledger.front = undefined;
}

/**
 * The front's turn only begins when its job does: stepping aside would let the base move, and send the job to the back
 * of its runner's queue. After `limits.lock_timeout` its clock runs again.
 */
function awaitsRunner({ jobs, now, config }: Situation, change: Change): boolean {
  return change.jobs.some(
    ({ id, started_at }) => jobs.get(id)?.state === 'queued' && now - started_at <= config.limits.lock_timeout,
  );
}

/** Why a change may not have the front, where it would only be in the way. */
function keptOut(situation: Situation, state: ChangeWithHead): Delay | undefined {
  // A revert that passes its own checks mends the base just as a repair does.
  const mends = state.change.repairs !== undefined || state.change.reverts !== undefined;
  if (situation.base.state === 'red' && !mends) return waitForRepair(situation).delay;
  const step = firstPending('front', situation, state);
  return step?.kind === 'start' && isGateWork(step.work)
    ? gateOf(step.work).unavailable?.(situation, state)
    : undefined;
}

function hasHadItsTurn(situation: Situation, reached: Progress | undefined): boolean {
  const { since = 0, updates = 0 } = situation.ledger.front ?? {};
  const late = situation.now - since > situation.config.limits.queue_timeout;
  if (reached?.stage !== 'ready') return late;
  if (needsUpdate(situation, reached.state)) return late || updates >= FRONT_UPDATES;
  return late && firstPending('front', situation, reached.state) !== undefined;
}

function needsUpdate({ config }: Situation, { change: { lastFailure }, facts, head, pull }: ChangeWithHead): boolean {
  const conflicts = pull?.mergeable === 'conflict' || (lastFailure?.kind === 'conflict' && lastFailure.sha === head);
  return !facts.containsTip && (config.merge.up_to_date || conflicts);
}
