import type { Agent } from '../../model/agent.ts';
import type { Job, JobKind, Work } from '../../model/job.ts';
import type { Change, Ledger } from '../../model/ledger.ts';
import type { Draft } from '../draft.ts';
import { runnerFor } from './runners.ts';

export interface OwnedJob {
  job: Job;
  /** Absent for a job on the base. */
  change?: Change;
}

export function runningJobs(ledger: Ledger): OwnedJob[] {
  const running: OwnedJob[] = ledger.baseJobs.filter(isRunning).map((job) => ({ job }));
  for (const change of ledger.changes) {
    for (const job of change.jobs) if (isRunning(job)) running.push({ job, change });
  }
  return running;
}

export function isRunning(job: Job): boolean {
  return job.result === undefined;
}

export function countRunning(ledger: Ledger, kind: JobKind): number {
  return runningJobs(ledger).filter(({ job }) => job.work.kind === kind).length;
}

/** Whether the job may move the branch. */
export function isWriter({ work }: Job): boolean {
  return work.kind === 'implement' || work.kind === 'fix' || work.kind === 'update';
}

/** Records the job in the ledger and plans its start. */
export function startJob(draft: Draft, change: Change | undefined, work: Work, agents: Agent[] = []): Job {
  const { ledger, now } = draft;
  const used = new Set(runningJobs(ledger).map(({ job }) => job.slot));
  let slot = 1;
  while (used.has(slot)) slot++;
  // The time keeps a folder from being used twice when the counter goes back with a restored ledger.
  const id = `${String(ledger.next_job++).padStart(5, '0')}-${work.kind}-${now.toString(36)}`;
  const runner = runnerFor(draft.config, work.kind, agents);
  const job: Job = { id, work, started_at: now, slot, agents, base: draft.git.tip, ...(runner && { runner }) };
  (change?.jobs ?? ledger.baseJobs).push(job);
  draft.actions.push({ kind: 'start', task: change?.task, job });
  return job;
}

/** The job keeps its slot until a later tick finds its processes gone. */
export function endJob(draft: Draft, { job, change }: OwnedJob, as: 'cancelled' | 'lost'): void {
  if (draft.actions.some((action) => action.kind === 'end-job' && action.job === job)) return;
  draft.actions = draft.actions.filter((action) => action.kind !== 'start' || action.job !== job);
  draft.actions.push({ kind: 'end-job', task: change?.task, job, as });
}
