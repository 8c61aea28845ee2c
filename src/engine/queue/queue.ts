import { isGateWork, isSpeculative, type Job } from '../../model/job.ts';
import type { Change } from '../../model/ledger.ts';
import type { CarView, Delay } from '../../model/plan.ts';
import { waitForRepair } from '../change/failures/fix.ts';
import type { Progress } from '../change/next-steps.ts';
import { type ChangeWithHead, pullOf } from '../change/state.ts';
import type { Step } from '../change/step.ts';
import { hasRunningJob, isRunning } from '../dispatch/jobs.ts';
import type { Draft } from '../draft.ts';
import { firstPending, gateOf } from '../gates/table.ts';
import { behindForge, halt, type LedgerView, type Situation } from '../situation.ts';
import { mergeRefusal } from '../troubles.ts';
import {
  awaitsVerdict,
  beforeFirstReview,
  mayNotBeOvertaken,
  placeKeptUntil,
  staysQueuedWhileMended,
} from './keeps-place.ts';
import { queueMode } from './mode.ts';
import { noteOwnCi } from './record.ts';
import { baseMoved, carStatus, needsUpdate, type QueueStatus, stepsFor, trainOfOne } from './status.ts';
import { batchesOf } from './train/batch.ts';
import { riderOf } from './train/boarding.ts';
import type { Rider } from './train/car.ts';
import { carView, disband, frontHasPassed, runTrain } from './train/train.ts';

// The merge queue. Only this room writes its state: the ledger's `front` and `train`, and each change's `queued_at`,
// `ready`, `ci_passed`, `candidate`, `left`, `tested`, `merging` and `enqueued`.

/** The first update brings the front up to date. Each further one is a restart, and it is allowed two. */
const FRONT_UPDATES = 3;

export interface Arranged {
  /** Front first. */
  queue: Change[];
  train: CarView[];
  /** What each open change does next, in the queue or not. */
  steps: Map<Change, Step[]>;
}

type Arranging = Draft<'front' | 'train' | 'changes'>;

/** Gives one change the front of the merge queue, lines the others up behind it, and plans each one's steps. */
export function arrangeQueue(draft: Arranging, progress: ReadonlyMap<Change, Progress>): Arranged {
  const { ledger, now } = draft;
  const inTrain = queueMode(draft).kind === 'train';
  const riders = new Map<Change, Rider>();
  for (const [change, reached] of inTrain ? progress : []) {
    noteOwnCi(draft, change);
    const rider = riderOf(draft, change, reached);
    if (rider && !keptOut(draft, rider.state)) riders.set(change, rider);
  }

  const line = lineUp(draft, progress, riders);
  if (!inTrain) disband(draft);
  const train = inTrain ? runTrain(draft, line, riders, progress) : undefined;
  const queue = line.filter((change) => !train?.aside.has(change) || mayNotBeOvertaken(draft, change));
  if (!halt(draft) && ledger.front?.task !== queue[0]?.task)
    ledger.front = queue[0] && { task: queue[0].task, since: now, updates: 0 };

  const batches = batchesOf(draft, train?.cars ?? []);
  const statusOf = (change: Change, reached: Progress): QueueStatus => {
    const [car, aside] = [train?.cars.find(({ state }) => state.change === change), train?.aside.get(change)];
    if (car) return carStatus(draft, car, batches);
    if (aside) return baseMoved(draft) ?? aside;
    if (reached.stage !== 'ready') {
      const first = beforeFirstReview(draft, change, reached.steps, queue[0]);
      return { kind: 'testing', steps: first ? [first] : reached.steps };
    }
    const delay = keptOut(draft, reached.state) ?? behind(draft, change, queue);
    if (delay) return { kind: 'waiting', delay };
    return carStatus(draft, trainOfOne(draft, { state: reached.state, progress: reached }), batches);
  };
  const steps = new Map<Change, Step[]>();
  for (const [change, reached] of progress) {
    const status = statusOf(change, reached);
    steps.set(change, stepsFor(draft, status));
    // It stays while a merge that was asked for may have gone through unseen.
    if (!halt(draft) && !behindForge(draft)) change.tested = status.kind === 'mergeable' ? status.tested : undefined;
  }
  return { queue, train: train?.cars.map((car) => carView(draft, car, batches)) ?? [], steps };
}

/** The front, then the train in its order, then those that have waited longest. */
function lineUp(
  draft: Arranging,
  progress: ReadonlyMap<Change, Progress>,
  riders: ReadonlyMap<Change, Rider>,
): Change[] {
  const { ledger, now } = draft;
  const queue: Change[] = [];
  for (const [change, reached] of progress) {
    const refusal = mergeRefusal(ledger, change);
    if (refusal) sendBack(draft, change, refusal.at);
    const isFront = ledger.front?.task === change.task;
    if (ledger.front && isFront && (awaitsRunner(draft, change) || awaitsBatch(draft))) ledger.front.since = now;
    if (reached.stage === 'ready') change.ready = reached.state.head;
    const queued = riders.has(change) || isQueued(draft, change, reached, isFront);
    if (queued || reached.stage === 'ready') change.queued_at ??= now;
    if (queued) queue.push(change);
  }

  let cars = ledger.train?.cars ?? [];
  let front = queue.find((change) => change.task === ledger.front?.task);
  // A pause, or a machine that slept, must not cost the train its results.
  if (ledger.front && isLate(draft) && frontHasPassed(draft, riders)) ledger.front.since = now;
  if (front && !halt(draft) && hasHadItsTurn(draft, progress.get(front))) {
    front.queued_at = now + 1;
    cars = cars.filter((task) => task !== ledger.front?.task);
    front = undefined;
  }
  if (!front && !halt(draft)) ledger.front = undefined;
  const rank = (change: Change): number => {
    if (change === front) return -1;
    if (mergeRefusal(ledger, change)) return cars.length + 1;
    return cars.includes(change.task) ? cars.indexOf(change.task) : cars.length;
  };
  return queue.sort((a, b) => rank(a) - rank(b) || (a.queued_at ?? now) - (b.queued_at ?? now));
}

function isQueued(situation: Situation, change: Change, reached: Progress, isFront: boolean): boolean {
  if (reached.stage === 'ready') return !keptOut(situation, reached.state);
  if (isFront && (reached.stage === 'testing' || awaitsVerdict(reached.steps))) return true;
  return staysQueuedWhileMended(situation, change, reached.steps);
}

/** The wait of a ready change for one that is ahead of it in the queue, if it must wait for any. */
function behind(situation: Situation, change: Change, queue: Change[]): Delay | undefined {
  const { ledger, config, git, now } = situation;
  const { kind } = queueMode(situation);
  const ahead = queue.slice(0, Math.max(0, queue.indexOf(change)));
  // A forge's own queue takes them all, but for those that would overtake a change that keeps its place.
  const keeping = ahead.findLast(
    (other) => mayNotBeOvertaken(situation, other) && !pullOf(situation, other)?.inMergeQueue,
  );
  const front = kind === 'forge' ? keeping : (kind === 'train' && keeping) || ahead[0];
  if (!front) return undefined;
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

/** The front's turn lasts while the hardware runs for the train. Each run has a limit, and a bisection has an end. */
function awaitsBatch({ ledger }: Situation): boolean {
  return carsJobs(ledger).some((job) => job.work.kind === 'hardware' && isSpeculative(job.work) && isRunning(job));
}

/** Whether a run of the hardware for a batch with this change has passed, or may yet. */
function isInBatch({ ledger }: Situation, { task }: Change): boolean {
  return carsJobs(ledger).some(
    ({ work, result }) =>
      work.kind === 'hardware' &&
      isSpeculative(work) &&
      work.batch?.includes(task) &&
      (!result || (result.outcome.kind === 'measured' && result.outcome.pass)),
  );
}

function carsJobs({ train, changes }: LedgerView): Job[] {
  return train ? changes.flatMap(({ task, jobs }) => (train.cars.includes(task) ? jobs : [])) : [];
}

/** Why a change may not have the front, where it would only be in the way. */
function keptOut(situation: Situation, state: ChangeWithHead): Delay | undefined {
  // A revert that passes its own checks mends the base just as a repair does.
  const mends = state.change.repairs !== undefined || state.change.reverts !== undefined;
  if (situation.base.state === 'red' && !mends) return waitForRepair(situation).delay;
  const step = firstPending('front', situation, state);
  const delay = step?.kind === 'start' && isGateWork(step.work) && gateOf(step.work).unavailable?.(situation, state);
  return delay && !isInBatch(situation, state.change) ? delay : undefined;
}

function isLate({ ledger, config, now }: Situation): boolean {
  return now - (ledger.front?.since ?? 0) > config.limits.queue_timeout;
}

function hasHadItsTurn(situation: Situation, reached: Progress | undefined): boolean {
  const { updates = 0 } = situation.ledger.front ?? {};
  const late = isLate(situation);
  if (reached?.stage !== 'ready') return late;
  if (needsUpdate(situation, reached.state)) return late || updates >= FRONT_UPDATES;
  return late && firstPending('front', situation, reached.state) !== undefined;
}
