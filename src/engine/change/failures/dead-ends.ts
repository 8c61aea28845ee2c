import { digest } from '../../../model/digest.ts';
import type { Job, Outcome } from '../../../model/job.ts';

export const LOST_IN_A_ROW = 8;
const SAME_JOB_TIMES = 25;

/**
 * Why to start no more jobs like these, which cost neither an attempt nor a round. The last rung catches any way of
 * going round in circles that has no limit of its own. Only `unavailable` is left out: its cool-down tells the owner.
 */
export function goingNowhere(jobs: Job[]): string | undefined {
  const ended = jobs.flatMap((job) =>
    job.result && job.result.outcome.kind !== 'unavailable' ? [{ job, outcome: job.result.outcome }] : [],
  );
  if (lostInARow(ended.map(({ outcome }) => outcome)) >= LOST_IN_A_ROW) {
    return `${LOST_IN_A_ROW} jobs in a row died without a result. Is the machine out of memory or disk, or does a script kill processes by name?`;
  }
  const last = ended.at(-1);
  if (!last || ended.length < SAME_JOB_TIMES) return undefined;
  const work = digest(last.job.work);
  if (ended.filter(({ job }) => digest(job.work) === work).length < SAME_JOB_TIMES) return undefined;
  return `the same ${last.job.work.kind} job has run ${SAME_JOB_TIMES} times and led nowhere. The last, ${last.job.id}, ended as "${last.outcome.kind}"`;
}

/** A cancelled job says nothing about the others, so it does not break the row. */
function lostInARow(outcomes: Outcome[]): number {
  const telling = outcomes.filter(({ kind }) => kind !== 'cancelled');
  return telling.length - 1 - telling.findLastIndex(({ kind }) => kind !== 'lost');
}
