import { listedTask } from '../change/state.ts';
import { endJob, runningJobs } from '../dispatch/jobs.ts';
import { type Draft, note } from '../draft.ts';
import { behindForge, halt } from '../situation.ts';

/** Ends each agent whose task has been reworded, or closed in its tracker. Its work stays in its folder. */
export function endOutdatedJobs(draft: Draft): void {
  if (halt(draft) || behindForge(draft)) return;
  for (const { job, change } of runningJobs(draft.ledger)) {
    if (!change || change.merged || change.brief !== undefined || job.agents.length === 0) continue;
    const task = listedTask(draft, change);
    const closed = change.tracker !== undefined && task?.status !== 'open';
    const reworded = task?.status === 'open' && !job.lease && (job.wording ?? task.fingerprint) !== task.fingerprint;
    if (!closed && !reworded) continue;
    endJob(draft, { job, change }, 'cancelled');
    const message = closed
      ? 'it is no longer open in its tracker, so its agent was stopped'
      : 'it was reworded, so its agent starts again with the new words';
    note(draft, { kind: closed ? 'withdrawn' : 'reworded', task: change.task, message });
  }
}
