import type { Job, Outcome, Work } from '../../model/job.ts';
import type { Change } from '../../model/ledger.ts';

/** Enters work that the Python orchestrator did. Without an outcome, it is still running. */
export function addJob(change: Change, work: Work, outcome: Outcome | undefined, at: number): void {
  const job: Job = {
    id: `imported-${change.pr ?? change.task}-${work.kind}-${change.jobs.length + 1}`,
    work,
    started_at: at,
    slot: 0,
    agents: [],
    base: change.base,
    result: outcome && { outcome, ended_at: at, runs: [] },
  };
  change.jobs.push(job);
}
