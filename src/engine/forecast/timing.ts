import { trainLength } from '../../config/train.ts';
import type { Job } from '../../model/job.ts';
import type { Change, Timing } from '../../model/ledger.ts';
import { latest } from '../gates/evidence.ts';
import type { LedgerView } from '../situation.ts';
import type { World } from '../world.ts';

type Pace = Pick<World, 'config' | 'forge'>;

/** How long a merged change took, if it was an ordinary one: written by an implementer, and merged by the queue. */
export function timingOf(change: Change, { finished }: LedgerView, world: Pace): Timing | undefined {
  const { merged, queued_at, started_at } = change;
  const drafted = draftedAt(change);
  if (!merged || queued_at === undefined || drafted === undefined || change.brief !== undefined) return undefined;
  if (change.jobs[0]?.work.kind !== 'implement') return undefined;
  // The wait behind others is their time, not this change's. In a train it is being tested all the while.
  const before = trainLength(world.config) > 1 ? undefined : finished.findLast(({ end }) => end === 'merged');
  const turn = Math.max(queued_at, before?.at ?? 0);
  const sound = Math.min(reviewedAt(change) ?? queued_at, queued_at);
  // Nor is the wait for an approval its time, or that on a stack, which ends with the move to the base.
  const moved = change.jobs.findLast((job) => job.work.kind === 'update' && job.started_at < queued_at)?.started_at;
  const free = Math.min(Math.max(sound, change.approval_wait?.until ?? 0, moved ?? 0), queued_at);
  return [
    timeAtWork(change.jobs, started_at, drafted, world),
    timeAtWork(change.jobs, drafted, sound, world),
    // A batch is another change's job, and may have to wait for the batch before it.
    timeAtWork(change.jobs, turn, merged.at, world, 2 * (world.config.hardware?.timeout ?? 0)),
    timeAtWork(change.jobs, free, queued_at, world),
  ];
}

/** When its last review ended. */
export function reviewedAt(change: Change): number | undefined {
  return latest(change, 'reviewed')?.job.result?.ended_at;
}

/** When a tick first found the implementer's work done. */
export function draftedAt({ jobs }: Change): number | undefined {
  return jobs.find(({ work }) => work.kind !== 'implement')?.started_at;
}

/**
 * The time between two moments, less what says nothing of the next task: a night's sleep, a pause, a wait for the
 * owner. So a job counts up to its deadline, and a stretch without one for as long as a tick and CI may take, and `othersJobs`.
 */
export function timeAtWork(jobs: Job[], from: number, to: number, { config, forge }: Pace, othersJobs = 0): number {
  const hasCi = 'hosted' in forge && forge.hosted && config.ci !== 'none';
  const longestGap = config.interval + (hasCi ? config.limits.ci_timeout : 0) + othersJobs;
  let [total, reached] = [0, from];
  const advance = (until: number, most: number): void => {
    const next = Math.max(reached, Math.min(until, to));
    total += Math.min(next - reached, most);
    reached = next;
  };
  for (const { started_at, result } of jobs) {
    advance(started_at, longestGap);
    advance(result?.ended_at ?? to, config.limits.job_timeout);
  }
  advance(to, longestGap);
  return total;
}
