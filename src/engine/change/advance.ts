import { digest } from '../../model/digest.ts';
import { isGateWork, isSpeculative, type Job } from '../../model/job.ts';
import type { Change } from '../../model/ledger.ts';
import type { CarView, Delay, Wait } from '../../model/plan.ts';
import { short } from '../../model/text/text.ts';
import { isPaused, troubleWith } from '../../model/trouble.ts';
import { endJob, isRunning } from '../dispatch/jobs.ts';
import { hopelessWait } from '../dispatch/prerequisites.ts';
import type { Draft } from '../draft.ts';
import { checksSeen } from '../gates/expected-ci.ts';
import { speaksFor } from '../gates/gate.ts';
import { gateOf, statusesOf } from '../gates/table.ts';
import { arrangeQueue } from '../queue/queue.ts';
import { recordQueueStep } from '../queue/record.ts';
import { halt, type Situation } from '../situation.ts';
import type { Survey } from '../stack/footing.ts';
import { mergeRefusal } from '../troubles.ts';
import { nextSteps } from './next-steps.ts';
import { type ChangeState, changeState } from './state.ts';
import type { Step } from './step.ts';
import { takeStep } from './take-step.ts';

/** What later phases need to know of the open changes. */
export interface Advanced {
  /** The merge queue's tasks, front first. */
  queue: string[];
  train: CarView[];
  /** Those that take up no room: they wait for the owner, for a prerequisite, or in the queue with an approval. */
  parked: Set<string>;
  /** Those whose merge this plan asks for, and is likely to get. */
  merging: string[];
  awaitsBaseCheck: boolean;
  awaitsForge: boolean;
}

type Advancing = Draft<'changes' | 'next_job' | 'front' | 'train'>;

/** Moves every open change on by a step, but for those that are `ending`. */
export function advanceChanges(draft: Advancing, ending: ReadonlySet<string>): Advanced {
  const states = draft.ledger.changes
    .filter(({ task }) => !ending.has(task))
    .map((change) => changeState(draft, change));
  const survey: Survey = new Map();
  const assessed = states.map((state) => ({ state, progress: nextSteps(draft, state, survey) }));
  const arranged = arrangeQueue(draft, new Map(assessed.map(({ state, progress }) => [state.change, progress])));
  const { queue, train } = arranged;

  const turns = states.map((state) => {
    const steps = arranged.steps.get(state.change) ?? [];
    return { state, steps, rank: rank(state.change, steps, queue) };
  });
  const waiting = turns
    .toSorted((a, b) => a.rank - b.rank)
    .flatMap(({ state, steps }): Wait[] => {
      const delay = takeTurn(draft, state, steps, queue);
      return delay ? [{ task: state.change.task, ...delay }] : [];
    });
  draft.waits.push(...waiting);

  // One sitting may queue a whole night's changes, and the implementers would stand idle until those had merged.
  const approved = new Set(queue.filter((change) => change.approved.length > 0).map(({ task }) => task));
  const parked = waiting.filter(
    ({ task, remedy, reason }) =>
      remedy !== undefined ||
      reason === 'dependency' ||
      reason === 'stack' ||
      (reason === 'queue' && approved.has(task)),
  );
  return {
    queue: queue.map(({ task }) => task),
    train,
    parked: new Set(parked.map(({ task }) => task)),
    merging: turns
      .filter(
        ({ state, steps }) =>
          steps.some((step) => step.kind === 'merge' && !step.enqueue) && !mergeRefusal(draft.ledger, state.change),
      )
      .map(({ state }) => state.change.task),
    awaitsBaseCheck: waiting.some(({ reason }) => reason === 'base-check'),
    awaitsForge: waiting.some(({ reason, remedy }) => reason === 'ci' && remedy === undefined),
  };
}

/** Takes a change's steps, and returns what keeps it waiting. */
function takeTurn(draft: Advancing, state: ChangeState, steps: Step[], queue: Change[]): Delay | undefined {
  const { change, facts } = state;
  for (const job of change.jobs) {
    if (isRunning(job) && isPointless(draft, state, job, steps)) endJob(draft, { job, change }, 'cancelled');
  }
  showStatuses(draft, state);
  if (state.pull?.ci.appeared) change.ci_seen = checksSeen(change, state.pull);
  const delays = steps.flatMap((step) => {
    const delay = takeStep(draft, state, step);
    if (step.kind === 'wait') draft.items.push(...hopelessWait(draft, change.task, step.delay));
    if (!delay) recordQueueStep(draft, change, step);
    return delay ?? [];
  });
  const refusal = mergeRefusal(draft.ledger, change);
  if (!refusal || refusal.sha !== facts.head || !queue.includes(change)) return delays[0];
  // The merge is still tried on each tick, so that it follows as soon as the owner has cleared the way.
  return { reason: 'refused', detail: refusal.detail, remedy: { verb: 'tick' } };
}

/** Who has first call on slots: a repair of the base, the queue's front, conflicts, and then the oldest. */
function rank(change: Change, steps: Step[], queue: Change[]): number {
  if (change.repairs !== undefined) return 0;
  if (change === queue[0]) return 1;
  return steps.some((step) => step.kind === 'start' && step.work.kind === 'fix' && step.work.cause === 'rebase')
    ? 2
    : 3;
}

/** Whether a job gathers evidence that can no longer lead to a merge. The train ends its own. */
function isPointless({ config }: Situation, state: ChangeState, { work }: Job, steps: Step[]): boolean {
  const { head } = state.facts;
  if (!isGateWork(work) || isSpeculative(work) || head === undefined) return false;
  const gate = gateOf(work);
  const next = steps.flatMap((step) => (step.kind === 'start' ? [step.work] : []))[0];
  if (next?.kind === 'fix' || (next?.kind === 'update' && (next.foreign || !gate.carriesOver))) return true;
  return !speaksFor(gate, { ...state, head }, config)(work);
}

function showStatuses(draft: Draft, state: ChangeState): void {
  const { change, facts, pull } = state;
  const { head } = facts;
  if (!draft.snapshot?.hosted || halt(draft) || head === undefined || pull?.state !== 'open' || pull.head !== head)
    return;
  if (isPaused(troubleWith(draft.ledger, 'statuses', change.task), draft.now)) return;
  const statuses = statusesOf({ ...state, head }, draft.config);
  if (statuses.length === 0) return;
  // The forge's queue wants them on its own commit too. There they say which commit the evidence is about.
  const sha = pull.queueCommit ?? head;
  const shown =
    sha === head ? statuses : statuses.map((one) => ({ ...one, description: `At ${short(head)}: ${one.description}` }));
  if (change.shown !== digest([sha, shown]))
    draft.actions.push({ kind: 'statuses', task: change.task, sha, statuses: shown });
}
