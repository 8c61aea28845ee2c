import { type AgentRun, harnessSubject, type Unavailable } from '../../model/agent.ts';
import { type Allowance, SETUP, SIGNER } from '../../model/allowance.ts';
import type { Job, Outcome } from '../../model/job.ts';
import { SECOND } from '../../model/time.ts';
import type { LedgerView } from '../situation.ts';
import type { Moment } from './context.ts';
import { endCooldown, startCooldown } from './cooldowns.ts';
import { localDay } from './local-time.ts';
import { totalOf } from './spend.ts';

const INSTANT = 10 * SECOND;
const INSTANT_FAILURES_TO_TRIP = 3;
const DAYS_KEPT = 35;

/** The allowance after a job of any kind. Called once, as the job is settled. */
export function noteJobEnded(ledger: LedgerView, job: Job, { now, utcOffset }: Moment): Allowance {
  if (job.result === undefined) return ledger.allowance;
  const { outcome, runs, ended_at } = job.result;
  const allowance = runs.reduce((sofar, run) => afterRun(sofar, run, job, now), ledger.allowance);

  let { cooldowns } = allowance;
  if (outcome.kind === 'unavailable') cooldowns = startCooldown(cooldowns, outcome.unavailable, job, now);
  if (outcome.kind === 'measured') cooldowns = endCooldown(cooldowns, 'hardware', job);
  if (outcome.kind === 'done' || outcome.kind === 'updated') cooldowns = endCooldown(cooldowns, SIGNER, job);
  if (outcome.kind === 'done' || outcome.kind === 'checked') cooldowns = endCooldown(cooldowns, SETUP, job);
  // The very same commit has passed, so it is the machine or the network that has changed.
  if (outcome.kind === 'failed' && outcome.inSetup && ledger.base.green.includes(job.base))
    cooldowns = startCooldown(cooldowns, { subject: SETUP, cause: 'unknown', detail: outcome.reason }, job, now);
  const runner = job.runner === undefined ? undefined : `runner:${job.runner}`;
  if (runner !== undefined && ranOn(runner, outcome)) cooldowns = endCooldown(cooldowns, runner, job);
  return withSpend({ ...allowance, cooldowns }, runs, localDay(ended_at, utcOffset));
}

function afterRun(before: Allowance, run: AgentRun, job: Job, now: number): Allowance {
  const allowance = withWeeklyUse(before, run);
  const { cooldowns } = allowance;
  const subject = harnessSubject(run.alias);
  const outcome = job.result?.outcome;
  if (outcome?.kind === 'unavailable' && outcome.unavailable.subject === subject) return allowance;
  // A critic that is unavailable is skipped, so its job's outcome does not show it.
  if (run.unavailable) return { ...allowance, cooldowns: startCooldown(cooldowns, run.unavailable, job, now) };

  const instantFailures = allowance.instantFailures?.filter(({ alias }) => alias !== run.alias);
  if (!run.failed || run.tokens) {
    return {
      ...allowance,
      cooldowns: endCooldown(cooldowns, subject, job),
      ...(instantFailures && { instantFailures }),
    };
  }
  const preempted = outcome?.kind === 'unavailable' && outcome.unavailable.subject.startsWith('runner:');
  const endedFromOutside = preempted || outcome?.kind === 'cancelled' || outcome?.kind === 'lost';
  if (endedFromOutside || (run.ms ?? Infinity) > INSTANT) return allowance;

  const count = (allowance.instantFailures?.find(({ alias }) => alias === run.alias)?.count ?? 0) + 1;
  const why = outcome?.kind === 'failed' ? ` (${outcome.reason})` : '';
  const breaker: Unavailable = { subject, cause: 'unknown', detail: `it failed at once ${count} times in a row${why}` };
  return {
    ...allowance,
    instantFailures: [...(instantFailures ?? []), { alias: run.alias, count }],
    cooldowns: count < INSTANT_FAILURES_TO_TRIP ? cooldowns : startCooldown(cooldowns, breaker, job, now),
  };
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

function withSpend(allowance: Allowance, runs: AgentRun[], day: string): Allowance {
  if (totalOf(runs).runs === 0) return allowance;
  const days = allowance.spend ?? [];
  const sofar = days.find((entry) => entry.day === day);
  const spend = [...days.filter((entry) => entry !== sofar), { ...totalOf(runs, sofar), day }];
  return { ...allowance, spend: spend.toSorted((a, b) => a.day.localeCompare(b.day)).slice(-DAYS_KEPT) };
}
