import type { Change, Leaving } from '../../../model/ledger.ts';
import { someOf } from '../../../model/text/text.ts';
import { describeOutcome } from '../../explain/job-words.ts';
import { hardwareGate } from '../../gates/hardware.ts';
import { verificationOf } from '../../gates/verify.ts';
import type { Situation } from '../../situation.ts';
import { mergeRefusal } from '../../troubles.ts';
import { mayNotBeOvertaken } from '../keeps-place.ts';
import { demandsOf } from '../mode.ts';
import type { QueueStatus } from '../status.ts';
import { batchesOf } from './batch.ts';
import { wasBlamed } from './boarding.ts';
import { buildsOn, type Car, coupled, isOwnHead, postingOf, type Rider, taskOf } from './car.ts';
import { breakdown, checksVerdict, ciVerdict, jobVerdict, type Verdict } from './verdicts.ts';

export interface Train {
  cars: Car[];
  /** The changes that leave it now, and why. */
  leaving: Map<Change, Leaving>;
  /** Where those stand that have left it, until they may board again. */
  aside: Map<Change, QueueStatus>;
}

/** Couples the queue's changes in their order, until the window is full or one that cannot ride may not be overtaken. */
export function formTrain(
  situation: Situation,
  queue: Change[],
  riders: ReadonlyMap<Change, Rider>,
  window: number,
): Train {
  const train: Train = { cars: [], leaving: new Map(), aside: new Map() };
  const { cars } = train;
  let closed = false;
  for (const change of queue) {
    const rider = riders.get(change);
    let aside = rider && stepAside(situation, rider, change.left, cars);
    closed ||= !aside && !(rider && mayFollow(situation, rider, cars));
    if (rider && !aside && !closed) {
      const car = coupled(situation, rider, cars);
      const leaving = whyLeave(situation, car, cars);
      if (leaving) train.leaving.set(change, leaving);
      aside = leaving && stepAside(situation, rider, leaving, cars);
      if (!leaving && (cars.length < window || car.candidate)) cars.push(car);
      else closed ||= !aside;
    }
    if (aside) train.aside.set(change, aside);
    closed ||= aside !== undefined && mayNotBeOvertaken(situation, change);
  }
  return train;
}

/**
 * A change that failed as a candidate is next tested at the front, on its own head, where a failure can be mended.
 * A change whose merge the forge refused is not tested on top of others, nor are others on top of it.
 */
function mayFollow({ ledger }: Situation, rider: Rider, cars: Car[]): boolean {
  const refused = ({ state }: Rider): boolean => mergeRefusal(ledger, state.change) !== undefined;
  return cars.length === 0 || !(wasBlamed(rider.state) || refused(rider) || cars.some(refused));
}

/** Nothing of another change may enter its branch, so it waits until those that it met are in the base. */
function stepAside(
  { git }: Situation,
  { state }: Rider,
  left: Leaving | undefined,
  cars: Car[],
): QueueStatus | undefined {
  if (left?.head !== state.head) return undefined;
  if (left.onto === git.tree)
    return left.reason === 'neighbour' || state.facts.containsTip ? undefined : { kind: 'outdated', head: state.head };
  const on = cars.slice(0, cars.findIndex(({ tested }) => tested?.tree === left.onto) + 1).map(taskOf);
  if (on.length === 0) return undefined;
  const detail = `out of the train until ${someOf(on)} merged: ${left.detail}`;
  return { kind: 'waiting', delay: { reason: 'queue', detail, on } };
}

function whyLeave(situation: Situation, car: Car, ahead: Car[]): Leaving | undefined {
  const { state, onto, candidate } = car;
  if (onto === undefined || isOwnHead(car)) return undefined;
  const leave = (reason: Leaving['reason'], detail: string): Leaving => ({
    head: state.head,
    onto,
    reason,
    detail: detail + otherHalf(car, ahead),
  });
  if (candidate) {
    const failure = blame(situation, car, ahead);
    return failure === undefined ? wouldStall(situation, car, onto) : leave('failed', failure);
  }
  if (ahead.length === 0) return undefined;
  const builds = buildsOn(state, onto);
  const conflict = builds.find(({ result }) => result?.outcome.kind === 'conflict')?.result?.outcome;
  if (conflict) return leave('conflict', describeOutcome(conflict));
  const broken = breakdown(builds);
  return broken === undefined ? undefined : leave('failed', broken);
}

/** The changes that it does not fit with: those ahead that edit its files, or else any of them. */
function otherHalf(car: Car, ahead: Car[]): string {
  const filesOf = ({ state }: Car): string[] => verificationOf(state.change, state.head)?.diff?.files ?? [];
  const sharing = ahead.filter((other) => filesOf(other).some((file) => filesOf(car).includes(file)));
  return ahead.length === 0 ? '' : `, together with ${someOf((sharing.length > 0 ? sharing : ahead).map(taskOf))}`;
}

/** A failure is a car's own once every car ahead has passed the same gate. */
function blame(situation: Situation, car: Car, ahead: Car[]): string | undefined {
  const failureOf = (verdict: Verdict): string | undefined =>
    typeof verdict === 'object' ? verdict.failure : undefined;
  for (const verdict of [checksVerdict, ciVerdict]) {
    const failure = failureOf(verdict(situation, car));
    if (failure !== undefined && ahead.every((other) => verdict(situation, other) === 'pass')) return failure;
  }
  const failure = situation.config.hardware && failureOf(jobVerdict(hardwareGate, situation, car));
  return failure && batchesOf(situation, ahead).due.length === 0 ? failure : undefined;
}

/**
 * A change that git alone cannot merge, such as one whose mark is next to another's, needs an update at the front.
 * Where the forge then wants its checks on that new head, the whole train would wait for them. So it is updated first.
 */
function wouldStall(situation: Situation, { state, candidate, ahead }: Car, onto: string): Leaving | undefined {
  const { config, git } = situation;
  if (!candidate || candidate.merges === 'plainly' || ahead.length === 0) return undefined;
  if (!demandsOf(situation).checks || (config.hardware?.batch ?? 1) > 1) return undefined;
  if (postingOf(state.change, candidate)) return undefined;
  const { head, facts } = state;
  if (candidate.merges === 'updated')
    return facts.containsTip || git.tree === undefined
      ? undefined
      : { head, onto: git.tree, reason: 'conflict', detail: `the forge cannot merge it into ${git.base} as it is` };
  return { head, onto, reason: 'neighbour', detail: 'they edit neighbouring lines, which the forge cannot merge' };
}
