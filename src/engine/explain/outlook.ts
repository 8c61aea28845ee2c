import type { Outcome } from '../../model/job.ts';
import type { ActionItem, Plan } from '../../model/plan.ts';
import { commandLine } from '../../model/remedy.ts';
import { oneLine, plural } from '../../model/text/text.ts';
import { formatDuration } from '../../model/time.ts';
import { runningJobs } from '../dispatch/jobs.ts';
import type { View } from '../ports.ts';
import { why } from './why.ts';

/** `later`: time or the forge will move something, at `at` if that is known. `owner`: all that is left needs them. */
export type Outlook = { kind: 'busy' | 'done' | 'owner' } | { kind: 'later'; at?: number };

/** What a loop of ticks has left to wait for, after a tick that moved nothing. */
export function outlook(plan: Plan): Outlook {
  const { ledger, waits, stuck, actionItems } = plan;
  const ownersToEnd = new Set(actionItems.map(({ job }) => job));
  if (runningJobs(ledger).some(({ job }) => !ownersToEnd.has(job.id))) return { kind: 'busy' };
  const free = [...waits, ...(plan.awaited ? [plan.awaited] : [])].filter(({ remedy }) => remedy === undefined);
  const timed = free.flatMap(({ until }) => until ?? []);
  const awaitsForge = free.some(({ reason }) => reason === 'forge' || reason === 'ci');
  if (!stuck && (timed.length > 0 || awaitsForge)) {
    return { kind: 'later', at: timed.length > 0 ? timed.reduce((a, b) => Math.min(a, b)) : undefined };
  }
  return { kind: tasksLeft(plan).length > 0 || plan.awaited ? 'owner' : 'done' };
}

/** A harness that is tried and found unavailable every hour keeps jobs starting, and moves nothing. */
const FRUITLESS: Array<Outcome['kind']> = ['unavailable', 'lost', 'cancelled', 'watched'];

export function tasksLeft({ tasks }: Plan): Plan['tasks'] {
  return tasks.filter(({ state }) => state !== 'done' && state !== 'skipped');
}

/** Since when work has been left with nothing moving, given what the last tick found. A pause stops the clock. */
export function stillSince({ world, plan }: View, before: number | undefined): number | undefined {
  const { ledger } = plan;
  if (ledger.mode !== 'running' || tasksLeft(plan).length === 0) return undefined;
  const results = ledger.changes.flatMap(({ jobs }) => jobs.flatMap(({ result }) => result ?? []));
  return [
    ...results.filter(({ outcome }) => !FRUITLESS.includes(outcome.kind)).map(({ ended_at }) => ended_at),
    ...ledger.finished.map(({ at }) => at),
  ].reduce((latest, at) => Math.max(latest, at), before ?? world.now);
}

/** A running job has a deadline of its own, so it is no stall however long it takes. */
export function stallItem(view: View, since: number | undefined): ActionItem | undefined {
  const { world, plan } = view;
  const left = tasksLeft(plan);
  const first = left.find(({ state }) => state !== 'waiting') ?? left[0];
  const busy = runningJobs(plan.ledger).some(({ job }) => job.work.kind !== 'watch');
  if (since === undefined || !first || busy || world.now - since < world.config.stall_after) return undefined;
  const cause = why(view, first.id).at(-1);
  return {
    message: `Stalled: nothing has moved for ${formatDuration(world.now - since)}, with ${plural(left.length, 'task')} left. ${cause?.task}: ${oneLine(cause?.detail ?? '', 160)}`,
    command: cause?.command ?? commandLine({ verb: 'doctor' }),
  };
}
