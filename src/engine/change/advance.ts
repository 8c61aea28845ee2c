import { digest } from '../../model/digest.ts';
import type { Job } from '../../model/job.ts';
import type { Change } from '../../model/ledger.ts';
import { type Draft, halt } from '../draft.ts';
import { statusesOf } from '../gates/words.ts';
import { evidenceFor, sameChange, verifyKey } from '../gates/evidence.ts';
import { endJob, isRunning, isWriter } from '../dispatch/jobs.ts';
import { nextSteps } from './next-steps.ts';
import { commandLine } from '../owner/command-line.ts';
import { arrangeQueue, queueStep } from '../queue/queue.ts';
import type { Step } from './step.ts';
import { type ChangeState, changeState } from './state.ts';
import { takeStep } from './take-step.ts';

/** Moves every open change on by a step, and returns the merge queue's tasks. */
export function advanceChanges(draft: Draft): string[] {
  // Those that already wait are over, and only their last job has yet to end.
  const ending = new Set(draft.waits.map((wait) => wait.task));
  const subjects = draft.ledger.changes
    .filter(({ task }) => !ending.has(task))
    .map((change) => changeState(draft, change));
  const assessed = subjects.map((subject) => ({ subject, progress: nextSteps(draft, subject) }));
  const queue = arrangeQueue(draft, new Map(assessed.map(({ subject, progress }) => [subject.change, progress])));

  const turns = assessed.map(({ subject, progress }) => {
    const steps = progress.stage === 'ready' ? [queueStep(draft, progress, queue)] : progress.steps;
    return { subject, steps, rank: rank(subject.change, steps, queue) };
  });
  for (const { subject, steps } of turns.toSorted((a, b) => a.rank - b.rank)) {
    const { change } = subject;
    for (const job of change.jobs) {
      if (isRunning(job) && isPointless(draft, subject, job, steps)) endJob(draft, { job, change }, 'cancelled');
    }
    showStatuses(draft, subject, steps);
    const delays = steps.flatMap((step) => takeStep(draft, subject, step) ?? []);
    if (
      change.lastFailure?.kind === 'refused' &&
      change.lastFailure.sha === subject.facts.head &&
      queue.includes(change)
    ) {
      // The merge is still tried on each tick, so that it follows as soon as the owner has cleared the way.
      delays.unshift({
        reason: 'refused',
        detail: change.lastFailure.message,
        command: commandLine('retry', change.task),
      });
    }
    if (delays[0]) draft.waits.push({ task: change.task, ...delays[0] });
  }
  return queue.map(({ task }) => task);
}

/** Who has first call on slots: a repair of the base, the queue's front, conflicts, and then the oldest. */
function rank(change: Change, steps: Step[], queue: Change[]): number {
  if (change.repairs !== undefined) return 0;
  if (change === queue[0]) return 1;
  return steps.some((step) => step.kind === 'start' && step.work.kind === 'fix' && step.work.cause === 'rebase')
    ? 2
    : 3;
}

/** Whether a job gathers evidence that can no longer lead to a merge. */
function isPointless({ config }: Draft, { change, task, facts }: ChangeState, job: Job, steps: Step[]): boolean {
  const { work } = job;
  if (isWriter(job) || !('sha' in work) || work.sha === undefined || facts.head === undefined) return false;
  const next = steps.flatMap((step) => (step.kind === 'start' ? [step.work] : []))[0];
  if (next?.kind === 'fix' || (next?.kind === 'update' && (next.foreign || work.kind !== 'review'))) return true;
  if (work.kind === 'review') {
    return work.key !== task.fingerprint || !sameChange(change, facts.head).includes(work.sha);
  }
  return work.sha !== facts.head || (work.kind === 'verify' && work.key !== verifyKey(config, task));
}

function showStatuses(draft: Draft, subject: ChangeState, steps: Step[]): void {
  const { change, facts, pull } = subject;
  const { head } = facts;
  if (!draft.snapshot?.hosted || halt(draft) || head === undefined || pull?.state !== 'open' || pull.head !== head)
    return;
  if (steps.some((step) => step.kind === 'wait' && ['backoff', 'attempts'].includes(step.delay.reason))) return;
  const statuses = statusesOf(evidenceFor({ ...subject, head }, draft.config));
  if (statuses.length === 0 || change.shown === digest([head, statuses])) return;
  draft.actions.push({ kind: 'statuses', task: change.task, sha: head, statuses });
}
