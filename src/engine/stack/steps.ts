// The rungs of the ladder that only a stacked change has.
import type { Layer, Work } from '../../model/job.ts';
import type { Change } from '../../model/ledger.ts';
import { someOf } from '../../model/text/text.ts';
import { fixStep } from '../change/failures/fix.ts';
import type { ChangeState, ChangeWithHead } from '../change/state.ts';
import { start, type Step, wait } from '../change/step.ts';
import { describeOutcome } from '../explain/job-words.ts';
import { latest } from '../gates/evidence.ts';
import { firstFailure, firstPending } from '../gates/table.ts';
import { revisionStep } from '../people/requests.ts';
import type { Situation } from '../situation.ts';
import { footingOf, isCurrent, type Survey } from './footing.ts';
import type { Stack } from './stack.ts';

/** A stacked change passes what it can here. It is pushed only once it has moved to the bare base, and is no longer one. */
export function stackedStep(situation: Situation, state: ChangeWithHead, stack: Stack, survey?: Survey): Step {
  const revision = revisionStep(situation.config, state.change, state.head);
  const footing = footingOf(situation, state.task, stack, survey);
  if ('reason' in footing) return revision ?? wait(footing);
  const { on } = footing;
  if (on.length === 0 || !isCurrent(situation, stack, footing)) return restackStep(situation, state, on);
  const step =
    revision ??
    firstPending('screen', situation, state) ??
    firstFailure(situation, state) ??
    firstPending('local', situation, state) ??
    firstPending('review', situation, state) ??
    firstPending('owner', situation, state);
  if (step?.kind === 'start' && step.work.kind === 'update') return restackStep(situation, state, on);
  const tasks = on.map(({ task }) => task);
  return step ?? wait({ reason: 'stack', detail: `ready, and stacked on ${someOf(tasks)}`, on: tasks });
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

/** Such a conflict is for the changes under it to resolve, when their turn to merge comes. */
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
