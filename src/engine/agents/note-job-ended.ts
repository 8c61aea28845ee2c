import { type AgentRun, harnessSubject } from '../../model/agent.ts';
import { type Allowance, BASE, MACHINE, SETUP, SIGNER } from '../../model/allowance.ts';
import { type Job, type Outcome, runnerSubject } from '../../model/job.ts';
import { faultOf } from '../blame.ts';
import type { Editing } from '../draft.ts';
import type { Moment } from '../situation.ts';
import { endCooldown, startCooldown } from './cooldowns.ts';
import { localDay } from './local-time.ts';
import { totalOf } from './spend.ts';

const DAYS_KEPT = 35;

type Noting = Editing<'allowance' | 'troubles'>;

/** Notes what a job of any kind spent, and what it shows of its harnesses and its runner. Called once, as it is settled. */
export function noteJobEnded(ledger: Noting, job: Job, { now, utcOffset }: Moment): void {
  if (job.result === undefined) return;
  const { outcome, runs, ended_at } = job.result;
  for (const run of runs) noteRun(ledger, run, job, now);
  ledger.allowance = withSpend(runs.reduce(withWeeklyUse, ledger.allowance), runs, localDay(ended_at, utcOffset));

  let { troubles } = ledger;
  const fault = faultOf(ledger, job);
  if (fault) troubles = startCooldown(troubles, fault, job, now);
  else if (job.work.kind === 'check-base' && outcome.kind === 'checked') troubles = endCooldown(troubles, BASE, job);
  if (job.work.kind !== 'watch' && ranOn(MACHINE, outcome)) troubles = endCooldown(troubles, MACHINE, job);
  if (outcome.kind === 'measured') troubles = endCooldown(troubles, 'hardware', job);
  if (outcome.kind === 'done' || outcome.kind === 'updated') troubles = endCooldown(troubles, SIGNER, job);
  if (outcome.kind === 'done' || outcome.kind === 'checked') troubles = endCooldown(troubles, SETUP, job);
  const runner = job.runner === undefined ? undefined : runnerSubject(job.runner);
  if (runner !== undefined && ranOn(runner, outcome)) troubles = endCooldown(troubles, runner, job);
  ledger.troubles = troubles;
}

function noteRun(ledger: Noting, run: AgentRun, job: Job, now: number): void {
  const subject = harnessSubject(run.alias);
  const outcome = job.result?.outcome;
  if (outcome?.kind === 'unavailable' && outcome.unavailable.subject === subject) return;
  // A critic that is unavailable is skipped, so its job's outcome does not show it.
  if (run.unavailable) ledger.troubles = startCooldown(ledger.troubles, run.unavailable, job, now);
  else if (!run.failed || run.tokens) ledger.troubles = endCooldown(ledger.troubles, subject, job);
}

function ranOn(place: string, outcome: Outcome): boolean {
  if (outcome.kind === 'unavailable') return outcome.unavailable.subject !== place;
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
