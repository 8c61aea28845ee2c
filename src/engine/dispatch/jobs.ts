import type { Job, JobKind } from '../../model/job.ts';
import type { Change } from '../../model/ledger.ts';
import type { Action } from '../../model/plan.ts';
import type { Draft } from '../draft.ts';
import type { LedgerView } from '../situation.ts';

export interface OwnedJob {
  job: Job;
  /** Absent for a job on the base. */
  change?: Change;
}

export function runningJobs(ledger: LedgerView): OwnedJob[] {
  const running: OwnedJob[] = ledger.baseJobs.filter(isRunning).map((job) => ({ job }));
  for (const change of ledger.changes) {
    for (const job of change.jobs) if (isRunning(job)) running.push({ job, change });
  }
  return running;
}

export function isRunning(job: Job): boolean {
  return job.result === undefined;
}

export function hasRunningJob({ jobs }: Change): boolean {
  return jobs.some(isRunning);
}

export function countRunning(ledger: LedgerView, kind: JobKind): number {
  return runningJobs(ledger).filter(({ job }) => job.work.kind === kind).length;
}

/** Whether the job may move the branch. */
export function isWriter({ work }: Job): boolean {
  return ['implement', 'fix', 'update', 'hand-back', 'revert', 'add-task'].includes(work.kind);
}

/** The job keeps its slot until a later tick finds its processes gone. */
export function endJob(draft: Draft, { job, change }: OwnedJob, as: 'cancelled' | 'lost'): void {
  draft.actions.push({ kind: 'end-job', task: change?.task, job, as });
}

/** Several phases may each find a reason to end a job. The first stands, and the job is not spawned beforehand. */
export function withJobsEndedOnce(actions: Action[]): Action[] {
  const ends = actions.filter((action) => action.kind === 'end-job');
  return actions.filter(
    (action) => !('job' in action) || (ends.find(({ job }) => job === action.job) ?? action) === action,
  );
}

/** The head that an update under way began from. */
export function runningUpdate({ jobs }: Change): string | undefined {
  const work = jobs.find((job) => isRunning(job) && job.work.kind === 'update')?.work;
  return work?.kind === 'update' ? work.sha : undefined;
}
