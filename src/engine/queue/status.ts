// The one merge decision. The serial queue is a train of one, and the forge's own queue is handed several of those.
import { trainLength } from '../../config/train.ts';
import type { Tested } from '../../model/ledger.ts';
import type { Delay } from '../../model/plan.ts';
import { someOf } from '../../model/text/text.ts';
import type { ChangeWithHead } from '../change/state.ts';
import { type Step, update, wait } from '../change/step.ts';
import { behindForge, type Situation } from '../situation.ts';
import { deliveryTrouble } from '../troubles.ts';
import { queueMode } from './mode.ts';
import { type Batches, batchInWords, pendingAtFront } from './train/batch.ts';
import { type Car, isOwnHead, type Rider } from './train/car.ts';
import { mayMergeAsCandidate, mayUpdateEarly, treeSteps, withCandidatesCi } from './train/steps.ts';
import { hasPassed } from './train/verdicts.ts';

export type QueueStatus =
  /** It has gates to pass, on its own head or on its candidate. */
  | { kind: 'testing'; steps: Step[] }
  | { kind: 'waiting'; delay: Delay }
  /** It needs the base merged in, and is then tested on that head. */
  | { kind: 'outdated'; head: string }
  | { kind: 'mergeable'; head: string; tested?: Tested };

/** Where a car stands. The first rung that is not met decides. */
export function carStatus(situation: Situation, car: Car, batches: Batches): QueueStatus {
  const { state, ahead } = car;
  const isFront = ahead.length === 0;
  const outdated: QueueStatus = { kind: 'outdated', head: state.head };
  const moved = baseMoved(situation);
  if (moved) return moved;

  const progress = isFront ? withCandidatesCi(situation, car) : car.progress;
  const own = progress.stage === 'ready' ? [] : progress.steps;
  if (isFront && !isOwnHead(car) && !mayMergeAsCandidate(situation, car))
    return progress.stage === 'ready' || mayUpdateEarly(situation, car) ? outdated : { kind: 'testing', steps: own };
  if (!isFront && car.onto === undefined)
    return { kind: 'testing', steps: [...own, wait(inQueue(ahead, `in the train behind ${someOf(ahead)}`))] };
  const steps = [...treeSteps(situation, car, batches), ...own];
  if (steps.length > 0) return { kind: 'testing', steps };

  const passed = hasPassed(situation, car) && !batches.due.includes(car);
  if (!isFront)
    return {
      kind: 'waiting',
      delay: inQueue(ahead, `${passed ? 'passed' : 'in the train'} on top of ${someOf(ahead)}`),
    };
  if (!passed) return { kind: 'waiting', delay: inQueue([], 'waiting for the verdict on its candidate') };
  // A gate's job runs on the change's own head, so a car that would merge as its candidate is updated first.
  const gate = pendingAtFront(situation, car, batches);
  if (gate) return isOwnHead(car) ? { kind: 'testing', steps: [gate] } : outdated;
  return { kind: 'mergeable', head: state.head, tested: testedTree(car, batches) };
}

/** The only place where a merge is asked for. */
export function stepsFor(situation: Situation, status: QueueStatus): Step[] {
  switch (status.kind) {
    case 'testing':
      return status.steps;
    case 'waiting':
      return [wait(status.delay)];
    case 'outdated':
      return [update(status.head, situation.git.tip)];
    case 'mergeable': {
      const enqueue = queueMode(situation).kind === 'forge';
      return [{ kind: 'merge', sha: status.head, tested: status.tested, ...(enqueue && { enqueue }) }];
    }
  }
}

/** A ready change with none ahead of it. It has no candidate, so it merges on its own head once that is fit. */
export function trainOfOne(situation: Situation, rider: Rider): Car {
  return { ...rider, ahead: [], tested: needsUpdate(situation, rider.state) ? undefined : { sha: rider.state.head } };
}

export function needsUpdate(situation: Situation, { change, facts, head, pull }: ChangeWithHead): boolean {
  const { config, ledger, snapshot } = situation;
  if (facts.containsTip) return false;
  if (pull?.mergeable === 'conflict') return true;
  // A forge's own queue does not say why it threw a head out. After an update, the cause shows and can be mended.
  const { sha, cause } = deliveryTrouble(ledger, change) ?? {};
  if (sha === head && (cause === 'conflict' || (cause !== 'refused' && snapshot?.demands?.queue))) return true;
  return queueMode(situation).kind !== 'forge' && (config.merge.up_to_date || trainLength(config) > 1);
}

/** Nothing in the queue is decided on a tip that the forge has already left. */
export function baseMoved(situation: Situation): QueueStatus | undefined {
  if (!behindForge(situation)) return undefined;
  const { git, now } = situation;
  return { kind: 'waiting', delay: { reason: 'forge', detail: `${git.base} has just moved`, until: now } };
}

function testedTree(car: Car, { passed }: Batches): Tested | undefined {
  const tree = car.tested?.tree;
  if (tree === undefined) return undefined;
  const [run, work] = [passed.get(car), car.candidate?.job.work];
  const ahead = work?.kind === 'candidate' ? work.ahead : [];
  return { head: car.state.head, tree, ahead, hardware: run && batchInWords(car, run) };
}

function inQueue(on: string[], detail: string): Delay {
  return { reason: 'queue', detail, on };
}
