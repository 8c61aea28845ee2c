import { trainLength } from '../../../config/train.ts';
import type { Change } from '../../../model/ledger.ts';
import type { CarView } from '../../../model/plan.ts';
import type { Progress } from '../../change/next-steps.ts';
import { type Draft, note } from '../../draft.ts';
import { behindForge, halt, type Situation } from '../../situation.ts';
import { type Batches, batchesOf, pendingAtFront } from './batch.ts';
import { type Car, coupled, isOwnHead, postingOf, type Rider, taskOf } from './car.ts';
import { cleanUp } from './clean-up.ts';
import { formTrain, type Train } from './form.ts';
import { checksVerdict, ciVerdict, hasPassed } from './verdicts.ts';

// The merge train: each change in the queue is tested on top of those ahead of it, all at once.

type Running = Draft<'changes' | 'train'>;

/** Forms the train from the queue, and records who is in it and who has left. */
export function runTrain(
  draft: Running,
  queue: Change[],
  riders: ReadonlyMap<Change, Rider>,
  progress: ReadonlyMap<Change, Progress>,
): Train {
  const { ledger } = draft;
  const grown = Math.min(trainLength(draft.config), (ledger.train?.window ?? Infinity) + mergedCars(draft));
  const train = formTrain(draft, queue, riders, grown);
  const { cars, leaving } = train;
  if (!isFrozen(draft)) {
    const failed = [...leaving.values()].some(({ reason }) => reason === 'failed') || hasLostOne(draft, progress);
    // A batch that fails is bisected, which needs its cars.
    const window = failed ? Math.max(draft.config.hardware?.batch ?? 1, Math.ceil(grown / 2)) : grown;
    ledger.train = {
      ...ledger.train,
      cars: cars.map(taskOf),
      window: window < trainLength(draft.config) ? window : undefined,
    };
    for (const [change, left] of leaving) {
      change.left = left;
      note(draft, { kind: 'left-train', task: change.task, message: `left the merge train: ${left.detail}` });
    }
    cleanUp(draft, cars);
  }
  return train;
}

/** Whether the front's tree has passed every gate, in the train as the last tick left it. */
export function frontHasPassed(situation: Situation, riders: ReadonlyMap<Change, Rider>): boolean {
  const { train, front } = situation.ledger;
  const cars: Car[] = [];
  for (const task of train?.cars ?? []) {
    const rider = [...riders.values()].find((one) => taskOf(one) === task);
    if (rider) cars.push(coupled(situation, rider, cars));
  }
  const [first] = cars;
  if (first?.progress.stage !== 'ready' || taskOf(first) !== front?.task) return false;
  return hasPassed(situation, first) && !pendingAtFront(situation, first, batchesOf(situation, cars));
}

/** Where there is no train, or no longer one. */
export function disband(draft: Running): void {
  if (isFrozen(draft)) return;
  if (draft.ledger.train) draft.ledger.train.cars = [];
  cleanUp(draft, []);
}

/** A forge that cannot be read, or a pause, is no reason to throw away what has been tested. */
function isFrozen(situation: Situation): boolean {
  return halt(situation) !== undefined || behindForge(situation);
}

/** How many of the last tick's cars have merged since. */
function mergedCars({ ledger }: Situation): number {
  const gone = ledger.train?.cars.filter((task) => !ledger.changes.some((change) => change.task === task)) ?? [];
  return gone.filter((task) => ledger.finished.findLast((line) => line.task === task)?.end === 'merged').length;
}

/** Whether one of the last tick's cars has failed on its own head. */
function hasLostOne({ ledger }: Situation, progress: ReadonlyMap<Change, Progress>): boolean {
  return [...progress].some(
    ([{ task }, reached]) =>
      reached.stage === 'working' &&
      ledger.train?.cars.includes(task) &&
      reached.steps.some((step) => step.kind === 'start' && step.work.kind === 'fix'),
  );
}

export function carView(situation: Situation, car: Car, { due }: Batches): CarView {
  const passed = hasPassed(situation, car) && !due.includes(car);
  const { state, ahead, tested, candidate } = car;
  const posted = candidate && !isOwnHead(car) ? postingOf(state.change, candidate) : undefined;
  return {
    task: taskOf(car),
    on_top_of: ahead,
    state: passed ? 'passed' : tested ? 'testing' : 'building',
    failure: [checksVerdict, ciVerdict].map((verdict) => verdict(situation, car)).find((one) => typeof one === 'object')
      ?.failure,
    sha: tested?.sha,
    tree: tested?.tree,
    pr: posted?.pr,
    url: posted?.url,
  };
}
