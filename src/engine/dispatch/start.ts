import type { Agent } from '../../model/agent.ts';
import { isGateWork, type Job, type Work } from '../../model/job.ts';
import type { Change } from '../../model/ledger.ts';
import type { Delay } from '../../model/plan.ts';
import type { Task } from '../../model/task.ts';
import { assignAgents, type Purpose } from '../agents/assign.ts';
import { runnerDelay, signerDelay } from '../agents/cooldowns.ts';
import { yieldDelay } from '../blame.ts';
import { isEscalation } from '../change/failures/blockers.ts';
import type { Draft } from '../draft.ts';
import { gateOf } from '../gates/table.ts';
import type { Situation } from '../situation.ts';
import { stackOf } from '../stack/stack.ts';
import { countRunning, runningJobs } from './jobs.ts';
import { interruptedTooOften, runnerFor } from './runners.ts';

const CAPS = { implement: 'implementers', fix: 'fixers', review: 'reviewers' } as const;

/** The agents for a job, if there is a slot for it and they and its runner are available. */
export function admit(situation: Situation, work: Work, task: Task, change: Change | undefined): Agent[] | Delay {
  const agents = interruptedTooOften(change) ?? agentsInSlot(situation, work, task, change);
  if (!Array.isArray(agents)) return agents;
  const unsigned = isGateWork(work) ? undefined : signerDelay(situation);
  return (
    unsigned ??
    runnerDelay(situation, runnerFor(situation.config, work, agents)) ??
    yieldDelay(situation, change) ??
    agents
  );
}

/** Records the job among its owner's, which is a change or the base, and plans its start. */
export function startJob(
  draft: Draft<'next_job'>,
  owner: { task?: string; jobs: Job[] },
  work: Work,
  agents: Agent[] = [],
): Job {
  const { ledger, now } = draft;
  // The time keeps a folder from being used twice when the counter goes back with a restored ledger.
  const id = `${String(ledger.next_job++).padStart(5, '0')}-${work.kind}-${now.toString(36)}`;
  const runner = runnerFor(draft.config, work, agents);
  const writes = work.kind === 'implement' || (work.kind === 'fix' && work.cause !== 'rebase');
  const wording = writes ? draft.tasks.get(owner.task ?? '')?.fingerprint : undefined;
  const start = startFor(draft, owner.task, work);
  const job: Job = {
    id,
    work,
    started_at: now,
    slot: freeSlot(draft),
    agents,
    base: draft.git.tip,
    ...(start && { start }),
    ...(runner && { runner }),
    ...(wording && { wording }),
  };
  owner.jobs.push(job);
  draft.actions.push({ kind: 'start', task: owner.task, job });
  return job;
}

export function capDelay({ config, ledger }: Situation, kind: keyof typeof CAPS): Delay | undefined {
  const cap = config.caps[CAPS[kind]];
  const onThePlan = kind === 'review' ? countRunning(ledger, 'plan-review') : 0;
  if (countRunning(ledger, kind) + onThePlan < cap) return undefined;
  return { reason: 'cap', detail: `no slot is free (caps.${CAPS[kind]} is ${cap})` };
}

function agentsInSlot(situation: Situation, work: Work, task: Task, change: Change | undefined): Agent[] | Delay {
  const { kind } = work;
  const occupied = isGateWork(work) && gateOf(work).occupied?.(situation);
  if (occupied) return occupied;
  if (kind !== 'implement' && kind !== 'fix' && kind !== 'review') return [];
  const purpose = work.kind === 'fix' ? purposeOfFix(work, change) : kind;
  const escalated = change !== undefined && isEscalation(work, change, situation.config);
  return capDelay(situation, kind) ?? assignAgents(purpose, task, change, situation, escalated);
}

/** A clash with the base, what the audit or the screen finds, and a BLOCK that lists its own leave nothing to diagnose. */
function purposeOfFix({ cause, failure }: Extract<Work, { kind: 'fix' }>, change: Change | undefined): Purpose {
  if (cause === 'rebase') return 'rebase';
  const found = change?.jobs.find(({ id }) => id === failure.job)?.result?.outcome;
  return failure.clash ||
    failure.request !== undefined ||
    cause === 'audit' ||
    cause === 'screen' ||
    (found?.kind === 'reviewed' && found.listed)
    ? 'mend'
    : 'fix';
}

/** A rebaser is given the start that its change is moving to. */
function startFor(situation: Situation, task: string | undefined, work: Work): string | undefined {
  const change = situation.ledger.changes.find((open) => open.task === task);
  const start = change && stackOf(situation, change)?.start?.commit;
  return start && work.kind === 'fix' && work.cause === 'rebase' && work.failure.clash ? work.failure.onto : start;
}

function freeSlot({ ledger }: Situation): number {
  const used = new Set(runningJobs(ledger).map(({ job }) => job.slot));
  let slot = 1;
  while (used.has(slot)) slot++;
  return slot;
}
