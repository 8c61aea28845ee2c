import type { Change } from '../../../model/ledger.ts';
import type { Progress } from '../../change/next-steps.ts';
import { type ChangeWithHead, changeState } from '../../change/state.ts';
import type { Step } from '../../change/step.ts';
import { runningUpdate } from '../../dispatch/jobs.ts';
import { prerequisites } from '../../dispatch/prerequisites.ts';
import { sameChange } from '../../gates/evidence.ts';
import { firstPending } from '../../gates/table.ts';
import type { Situation } from '../../situation.ts';
import { awaitsVerdict } from '../keeps-place.ts';
import type { Rider } from './car.ts';

/** The change as the train sees it, if others may be tested on top of it. It need not have passed its own CI. */
export function riderOf(situation: Situation, change: Change, progress: Progress): Rider | undefined {
  const aboard = situation.ledger.train?.cars.includes(change.task) === true;
  if (progress.stage === 'working' && !(aboard && isBriefDetour(progress.steps))) return undefined;
  const state = progress.stage === 'ready' ? progress.state : settledState(situation, change);
  if (!state || !isCleared(situation, state)) return undefined;
  return aboard || progress.stage === 'ready' || mayBoardEarly(situation, state) ? { state, progress } : undefined;
}

/** Whether it has failed as a candidate, and has not been edited since. */
export function wasBlamed({ change, head }: ChangeWithHead): boolean {
  return change.left?.reason === 'failed' && sameChange(change, head).includes(change.left.head);
}

/** A candidate is pushed, so only what has been cleared for pushing may be in one. The owner's word counts at once. */
function isCleared(situation: Situation, state: ChangeWithHead): boolean {
  const { change, task, head, pull } = state;
  if (change.pushed === undefined || !sameChange(change, head).includes(change.pushed.sha)) return false;
  if (pull?.draft || pull?.awaitsHuman || pull?.inMergeQueue) return false;
  return !prerequisites(situation, task) && !firstPending('owner', situation, state);
}

function mayBoardEarly(situation: Situation, state: ChangeWithHead): boolean {
  // What failed on top of others is expected to fail on its own head too, now that they are in it.
  return !runningUpdate(state.change) && !wasBlamed(state) && !firstPending('review', situation, state);
}

/** A rerun, a pause after a failed request or an update is no reason to rebuild all those behind. */
function isBriefDetour(steps: Step[]): boolean {
  const brief = (step: Step): boolean =>
    step.kind === 'start'
      ? step.work.kind === 'update' && !step.work.foreign
      : step.kind === 'wait' && step.delay.reason === 'backoff';
  return awaitsVerdict(steps) || steps.every(brief);
}

/** An update moves the branch a moment before its result says that the new head is the same change. */
function settledState(situation: Situation, change: Change): ChangeWithHead | undefined {
  const state = changeState(situation, change);
  const from = runningUpdate(change);
  if (from !== undefined) return { ...state, head: from, facts: { ...state.facts, containsTip: false } };
  return state.facts.head === undefined ? undefined : { ...state, head: state.facts.head };
}
