// The rungs of the ladder that only the changes in a stack have.
import type { Layer, Work } from '../../model/job.ts';
import type { Change } from '../../model/ledger.ts';
import { someOf } from '../../model/text/text.ts';
import { fixStep } from '../change/failures/fix.ts';
import type { ChangeState, ChangeWithHead } from '../change/state.ts';
import { start, type Step, update, wait } from '../change/step.ts';
import { describeOutcome } from '../explain/job-words.ts';
import { latest } from '../gates/evidence.ts';
import { evidenceFor } from '../gates/gate.ts';
import { firstFailure, firstPending } from '../gates/table.ts';
import { verifyGate } from '../gates/verify.ts';
import { revisionStep } from '../people/requests.ts';
import type { Situation } from '../situation.ts';
import { footingOf, isCurrent, type Survey } from './footing.ts';
import { layersOf, type Stack, stackOf } from './stack.ts';

/** A stacked change passes what it can here. It is pushed only once it has moved to the bare base, and is no longer one. */
export function stackedStep(situation: Situation, state: ChangeWithHead, stack: Stack, survey?: Survey): Step {
  const revision = revisionStep(situation.config, state.change, state.head);
  const footing = footingOf(situation, state.task, stack, survey);
  if ('reason' in footing) return revision ?? wait(footing);
  const { on } = footing;
  const isOutdated = !isCurrent(situation, stack, footing);
  if (isOutdated || on.length === 0) {
    // Only a pass on the old start shows that a failure on the new one is a clash with what was edited under it.
    const verifiesFirst =
      (isOutdated || wasFixedAndMerged(situation, stack)) && !evidenceFor(verifyGate, state, situation.config);
    return (verifiesFirst ? verifyGate.pending(situation, state) : undefined) ?? restackStep(situation, state, on);
  }
  const tasks = on.map(({ task }) => task);
  const next =
    revision ??
    firstPending('screen', situation, state) ??
    firstFailure(situation, state) ??
    firstPending('local', situation, state) ??
    firstPending('review', situation, state) ??
    firstPending('owner', situation, state) ??
    wait({ reason: 'stack', detail: `ready, and stacked on ${someOf(tasks)}`, on: tasks });
  const step = earlyUpdate(situation, state, next) ?? next;
  return step.kind === 'start' && step.work.kind === 'update' ? restackStep(situation, state, on) : step;
}

/**
 * A change that waits for an approval meets the base now, if nothing could be stacked on it there. Otherwise the
 * conflict would hold up all above it until the approval, which its resolution then voids.
 */
export function earlyUpdate(
  situation: Situation,
  { change, facts, head }: ChangeWithHead,
  step: Step,
): Step | undefined {
  if (step.kind !== 'wait' || !['approval', 'protected', 'stack'].includes(step.delay.reason) || facts.containsTip)
    return undefined;
  const isInTheWay = situation.ledger.changes.some(({ jobs }) => {
    const last = jobs.at(-1);
    if (last?.result?.outcome.kind !== 'unstackable' || last.result.outcome.task !== change.task) return false;
    const layer = layersOf(last).find((one) => one.head === head);
    // If it has that commit of the base, it conflicts with another change.
    return layer !== undefined && (stackOf(situation, change)?.start?.base ?? layer.from) !== last.base;
  });
  return isInTheWay ? update(head, situation.git.tip) : undefined;
}

function wasFixedAndMerged({ ledger }: Situation, { on }: Stack): boolean {
  return on.some(({ task, head }) => {
    const line = ledger.finished.findLast((one) => one.task === task);
    return line?.head !== head && line?.runs.some(({ role }) => role === 'fixer' || role === 'rebaser');
  });
}

/** An implementer for a change that has no branch yet, or a stacked one. Each attempt begins from what is under it now. */
export function draftStep(situation: Situation, { change, task }: ChangeState, stack: Stack | undefined): Step {
  const footing = footingOf(situation, task, stack);
  if ('reason' in footing) return wait(footing);
  const { on } = footing;
  return unstackableStep(change, on) ?? start({ kind: 'implement', ...((on.length > 0 || stack?.start) && { on }) });
}

/** A conflict with the new start is a clash, like one with the base. */
function restackStep(situation: Situation, state: ChangeWithHead, on: Layer[]): Step {
  const { change, head } = state;
  const conflict = latest(
    sinceRetry(change),
    'conflict',
    (work) => work.kind === 'update' && work.sha === head && isOn(work, on),
  );
  if (conflict)
    return fixStep(situation, state, 'rebase', {
      summary: describeOutcome(conflict),
      onto: conflict.start,
      clash: { soundAt: head },
    });
  return (
    unstackableStep(change, on) ?? start({ kind: 'update', sha: head, onto: situation.git.tip, foreign: false, on })
  );
}

/** A start that cannot be made or set up is for the changes under it to mend. */
function unstackableStep(change: Change, on: Layer[]): Step | undefined {
  const found = latest(sinceRetry(change), 'unstackable', (work) => isOn(work, on));
  const tasks = on.map(({ task }) => task);
  return (
    found && wait({ reason: 'dependency', detail: `after ${someOf(tasks)}: ${describeOutcome(found)}`, on: tasks })
  );
}

function isOn(work: Work, on: Layer[]): boolean {
  const then = 'on' in work ? work.on : undefined;
  return then?.length === on.length && then.every(({ head }, at) => head === on[at]?.head);
}

function sinceRetry({ jobs, retryFrom }: Change): Pick<Change, 'jobs'> {
  return { jobs: jobs.slice(retryFrom) };
}
