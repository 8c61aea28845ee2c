import type { Agent } from '../../model/agent.ts';
import type { Work } from '../../model/job.ts';
import type { Change } from '../../model/ledger.ts';
import type { Delay } from '../../model/plan.ts';
import type { Task } from '../../model/task.ts';
import { assignAgents } from '../agents/assign.ts';
import { countRunning, isRunning, runningJobs, startJob } from '../dispatch/jobs.ts';
import { interruptedTooOften, runnerDelay, runnerFor, runningDelay } from '../dispatch/runners.ts';
import { type Draft, halt } from '../draft.ts';
import type { ChangeState } from './state.ts';
import type { Step } from './step.ts';

const CAPS = { implement: 'implementers', fix: 'fixers', review: 'reviewers' } as const;

/** Records the step's intent and plans its action, or says why it cannot be taken now. */
export function takeStep(draft: Draft, { change, task }: ChangeState, step: Step): Delay | undefined {
  if (step.kind === 'wait')
    return step.delay.command === undefined && step.delay.reason !== 'running'
      ? (halt(draft) ?? step.delay)
      : step.delay;
  const delay = (step.kind === 'start' ? busy(draft, change, step.work) : undefined) ?? halt(draft);
  if (delay) return delay;

  if (step.kind === 'start') {
    const agents = admit(draft, step.work, task, change);
    if (!Array.isArray(agents)) return agents;
    if (step.work.kind === 'update' && draft.ledger.front?.task === change.task) draft.ledger.front.updates++;
    startJob(draft, change, step.work, agents);
    return undefined;
  }
  if (step.kind === 'rerun') change.rerun = { sha: step.sha, attempt: step.attempt, at: draft.now };
  else if (step.kind === 'merge') change.merging = step.sha;
  else change.publishing = true;
  draft.actions.push({ ...step, task: change.task });
  return undefined;
}

/** The agents for a job, if there is a slot for it and they and its runner are available. */
export function admit(draft: Draft, work: Work, task: Task, change: Change | undefined): Agent[] | Delay {
  const agents = interruptedTooOften(change) ?? agentsInSlot(draft, work, task, change);
  if (!Array.isArray(agents)) return agents;
  return runnerDelay(draft, runnerFor(draft.config, work.kind, agents)) ?? agents;
}

function agentsInSlot(draft: Draft, work: Work, task: Task, change: Change | undefined): Agent[] | Delay {
  if (work.kind === 'hardware') return hardwareDelay(draft) ?? [];
  if (work.kind !== 'implement' && work.kind !== 'fix' && work.kind !== 'review') return [];
  const purpose = work.kind !== 'fix' ? work.kind : work.cause === 'rebase' ? 'rebase' : 'fix';
  return capDelay(draft, work.kind) ?? assignAgents(purpose, task, change, draft);
}

export function capDelay({ config, ledger }: Draft, kind: keyof typeof CAPS): Delay | undefined {
  const cap = config.caps[CAPS[kind]];
  if (countRunning(ledger, kind) < cap) return undefined;
  return { reason: 'cap', detail: `no slot is free (caps.${CAPS[kind]} is ${cap})` };
}

/** One job at a time uses the worktree. A review has a checkout of its own. */
function busy(draft: Draft, change: Change, work: Work): Delay | undefined {
  const other = change.jobs.find((job) => isRunning(job) && (job.work.kind === 'review') === (work.kind === 'review'));
  return other && runningDelay(draft, other);
}

function hardwareDelay({ ledger, hardwareHolder, now }: Draft): Delay | undefined {
  const ours = runningJobs(ledger).find(({ job }) => job.work.kind === 'hardware');
  const holder = ours?.change?.task ?? hardwareHolder;
  // Nothing announces that another program has let go, so the next tick looks again.
  return holder === undefined
    ? undefined
    : { reason: 'hardware', detail: `the hardware is in use by ${holder}`, until: ours ? undefined : now };
}
