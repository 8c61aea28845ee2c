import type { Job } from '../../../model/job.ts';

export const LOST_IN_A_ROW = 8;

export const KEEPS_DYING: string = `${LOST_IN_A_ROW} jobs in a row died without a result. Is the machine out of memory or disk, or does a script kill processes by name?`;

/** A job that was cancelled, or met an outage, says nothing about the others, so it does not break the row. */
export function lostInARow(jobs: readonly Job[]): number {
  const telling = jobs
    .flatMap(({ result }) => result?.outcome.kind ?? [])
    .filter((kind) => kind !== 'cancelled' && kind !== 'unavailable');
  return telling.length - 1 - telling.findLastIndex((kind) => kind !== 'lost');
}
