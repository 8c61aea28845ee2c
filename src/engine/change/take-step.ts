import type { Work } from '../../model/job.ts';
import type { Change } from '../../model/ledger.ts';
import type { Delay } from '../../model/plan.ts';
import { isRunning } from '../dispatch/jobs.ts';
import { runningDelay } from '../dispatch/runners.ts';
import { admit, startJob } from '../dispatch/start.ts';
import type { Draft } from '../draft.ts';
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
    return step.delay.command === undefined && step.delay.reason !== 'running'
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
  if (step.kind === 'rerun') {
    change.rerun = step.rerun;
    draft.actions.push({ kind: 'rerun', task: change.task, sha: step.rerun.sha, attempt: step.rerun.attempt });
    return undefined;
  }
  if (step.kind === 'merge') change.merging = step.sha;
  else change.publishing = true;
  draft.actions.push({ ...step, task: change.task });
  return undefined;
}

/** One job at a time uses the worktree. A review has a checkout of its own. */
function busy(situation: Situation, change: Change, work: Work): Delay | undefined {
  const other = change.jobs.find((job) => isRunning(job) && (job.work.kind === 'review') === (work.kind === 'review'));
  return other && runningDelay(situation, other);
}
