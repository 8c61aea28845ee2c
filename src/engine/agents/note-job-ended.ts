import { type AgentRun, harnessSubject, type Unavailable } from '../../model/agent.ts';
import { type Allowance, SETUP, SIGNER } from '../../model/allowance.ts';
import type { Job, Outcome } from '../../model/job.ts';
import { SECOND } from '../../model/time.ts';
import type { Editing } from '../draft.ts';
import type { Moment } from './context.ts';
import { endCooldown, startCooldown } from './cooldowns.ts';
import { localDay } from './local-time.ts';
import { totalOf } from './spend.ts';

const INSTANT = 10 * SECOND;
const INSTANT_FAILURES_TO_TRIP = 3;
const DAYS_KEPT = 35;

type Noting = Editing<'allowance' | 'troubles'>;

/** Notes what a job of any kind spent, and what it shows of its harnesses and its runner. Called once, as it is settled. */
export function noteJobEnded(ledger: Noting, job: Job, { now, utcOffset }: Moment): void {
  if (job.result === undefined) return;
  const { outcome, runs, ended_at } = job.result;
  for (const run of runs) noteRun(ledger, run, job, now);
  ledger.allowance = withSpend(runs.reduce(withWeeklyUse, ledger.allowance), runs, localDay(ended_at, utcOffset));

  let { troubles } = ledger;
  if (outcome.kind === 'unavailable') troubles = startCooldown(troubles, outcome.unavailable, job, now);
  if (outcome.kind === 'measured') troubles = endCooldown(troubles, 'hardware', job);
  if (outcome.kind === 'done' || outcome.kind === 'updated') troubles = endCooldown(troubles, SIGNER, job);
  if (outcome.kind === 'done' || outcome.kind === 'checked') troubles = endCooldown(troubles, SETUP, job);
  // The very same commit has passed, so it is the machine or the network that has changed.
  if (outcome.kind === 'failed' && outcome.inSetup && ledger.base.green.includes(job.base))
    troubles = startCooldown(troubles, { subject: SETUP, cause: 'unknown', detail: outcome.reason }, job, now);
  const runner = job.runner === undefined ? undefined : `runner:${job.runner}`;
  if (runner !== undefined && ranOn(runner, outcome)) troubles = endCooldown(troubles, runner, job);
  ledger.troubles = troubles;
}

function noteRun(ledger: Noting, run: AgentRun, job: Job, now: number): void {
  const { allowance, troubles } = ledger;
  const subject = harnessSubject(run.alias);
  const outcome = job.result?.outcome;
  if (outcome?.kind === 'unavailable' && outcome.unavailable.subject === subject) return;
  // A critic that is unavailable is skipped, so its job's outcome does not show it.
  if (run.unavailable) {
    ledger.troubles = startCooldown(troubles, run.unavailable, job, now);
    return;
  }

  const others = allowance.instantFailures?.filter(({ alias }) => alias !== run.alias);
  if (!run.failed || run.tokens) {
    ledger.troubles = endCooldown(troubles, subject, job);
    allowance.instantFailures &&= others;
    return;
  }
  const preempted = outcome?.kind === 'unavailable' && outcome.unavailable.subject.startsWith('runner:');
  const endedFromOutside = preempted || outcome?.kind === 'cancelled' || outcome?.kind === 'lost';
  if (endedFromOutside || (run.ms ?? Infinity) > INSTANT) return;

  const count = (allowance.instantFailures?.find(({ alias }) => alias === run.alias)?.count ?? 0) + 1;
  allowance.instantFailures = [...(others ?? []), { alias: run.alias, count }];
  const why = outcome?.kind === 'failed' ? ` (${outcome.reason})` : '';
  const breaker: Unavailable = { subject, cause: 'unknown', detail: `it failed at once ${count} times in a row${why}` };
  if (count >= INSTANT_FAILURES_TO_TRIP) ledger.troubles = startCooldown(troubles, breaker, job, now);
}

function ranOn(runner: string, outcome: Outcome): boolean {
  if (outcome.kind === 'unavailable') return outcome.unavailable.subject !== runner;
  return outcome.kind !== 'cancelled' && outcome.kind !== 'lost';
}

function withWeeklyUse(allowance: Allowance, { alias, weekly }: AgentRun): Allowance {
  if (weekly === undefined) return allowance;
  const known = allowance.weekly ?? [];
  // Jobs are not settled in the order in which they ended, and use only grows within a week.
  const sameWeek = known.filter((use) => use.resets_at === weekly.resets_at);
  const used = Math.max(weekly.used, ...sameWeek.map((use) => use.used));
  return { ...allowance, weekly: [...known.filter((use) => use.alias !== alias), { ...weekly, used, alias }] };
}

export function withSpend(allowance: Allowance, runs: AgentRun[], day: string): Allowance {
  if (totalOf(runs).runs === 0) return allowance;
  const days = allowance.spend ?? [];
  const sofar = days.find((entry) => entry.day === day);
  const spend = [...days.filter((entry) => entry !== sofar), { ...totalOf(runs, sofar), day }];
  return { ...allowance, spend: spend.toSorted((a, b) => a.day.localeCompare(b.day)).slice(-DAYS_KEPT) };
}
