import type { Plan } from '../../model/plan.ts';
import { runningJobs } from '../dispatch/jobs.ts';

/** `later`: time or the forge will move something, at `at` if that is known. `owner`: all that is left needs them. */
export type Outlook = { kind: 'busy' | 'done' | 'owner' } | { kind: 'later'; at?: number };

/** What a loop of ticks has left to wait for, after a tick that moved nothing. */
export function outlook({ ledger, waits, tasks, stuck, actionItems }: Plan): Outlook {
  const ownersToEnd = new Set(actionItems.map(({ job }) => job));
  if (runningJobs(ledger).some(({ job }) => !ownersToEnd.has(job.id))) return { kind: 'busy' };
  const free = waits.filter(({ remedy }) => remedy === undefined);
  const timed = free.flatMap(({ until }) => until ?? []);
  const awaitsForge = free.some(({ reason }) => reason === 'forge' || reason === 'ci');
  if (!stuck && (timed.length > 0 || awaitsForge)) {
    return { kind: 'later', at: timed.length > 0 ? timed.reduce((a, b) => Math.min(a, b)) : undefined };
  }
  const left = tasks.some(({ state }) => state !== 'done' && state !== 'skipped');
  return { kind: left ? 'owner' : 'done' };
}
