import { isGateWork, isSpeculative, type Work } from '../../model/job.ts';
import type { Change } from '../../model/ledger.ts';
import type { Action, Delay } from '../../model/plan.ts';
import { isRunning } from '../dispatch/jobs.ts';
import { runningDelay } from '../dispatch/runners.ts';
import { admit, startJob } from '../dispatch/start.ts';
import type { Draft } from '../draft.ts';
import { sameTree } from '../gates/evidence.ts';
import { halt, type Situation } from '../situation.ts';
import type { ChangeState } from './state.ts';
import type { Step } from './step.ts';

/** Records the step's intent and plans its action, or says why it cannot be taken now. */
export function takeStep(
  draft: Draft<'changes' | 'next_job'>,
  { change, task }: ChangeState,
  step: Step,
): Delay | undefined {
  if (step.kind === 'wait')
    return step.delay.remedy === undefined && step.delay.reason !== 'running'
      ? (halt(draft) ?? step.delay)
      : step.delay;
  const delay = (step.kind === 'start' ? busy(draft, change, step.work) : undefined) ?? halt(draft);
  if (delay) return delay;

  if (step.kind === 'start') {
    const agents = admit(draft, step.work, task, change);
    if (!Array.isArray(agents)) return agents;
    startJob(draft, change, step.work, agents);
    return undefined;
  }
  draft.actions.push(recordIntent(change, step));
  return undefined;
}

function recordIntent(change: Change, step: Exclude<Step, { kind: 'start' | 'wait' }>): Action {
  const { task } = change;
  switch (step.kind) {
    case 'rerun': {
      const { rerun, candidate } = step;
      Object.assign((candidate && change.candidate) || change, { rerun });
      return { kind: 'rerun', task, sha: rerun.sha, attempt: rerun.attempt, ...(candidate && { candidate }) };
    }
    case 'rerun-base':
      change.base_rerun = step.rerun;
      return { kind: 'rerun', task, sha: step.rerun.sha, attempt: step.rerun.attempt };
    case 'merge': {
      const { tested, ...merge } = step;
      return { ...merge, task, ...(tested && { tree: tested.tree }) };
    }
    case 'publish':
      change.publishing = true;
      return { ...step, task };
    case 'publish-candidate':
      return { ...step, task };
  }
}

/** One job at a time uses the worktree. Reviews and the train's jobs have places of their own, and one job each. */
function busy(situation: Situation, change: Change, work: Work): Delay | undefined {
  const givesTheSame = (other: Work): boolean =>
    isGateWork(work) && isGateWork(other) && other.kind === work.kind && sameTree(change, work.sha).includes(other.sha);
  const other = change.jobs.find(
    (job) => isRunning(job) && (laneOf(job.work) === laneOf(work) || givesTheSame(job.work)),
  );
  return other && runningDelay(situation, other);
}

function laneOf(work: Work): string {
  if (work.kind === 'review' || work.kind === 'candidate') return work.kind;
  return isSpeculative(work) ? 'train' : 'own';
}
