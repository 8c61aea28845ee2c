import type { Amount } from '../../config/agents/budget.ts';
import { type AgentsConfig, harnessNamed } from '../../config/agents/harnesses.ts';
import type { Spend } from '../../model/allowance.ts';
import type { Change } from '../../model/ledger.ts';
import type { Delay } from '../../model/plan.ts';
import type { Task } from '../../model/task.ts';
import { DAY, MINUTE } from '../../model/time.ts';
import type { AgentContext, Moment } from '../situation.ts';
import { localDay, localMidnight, localTime, localWeekday } from './local-time.ts';
import { showTokens, showUsd, totalOf } from './spend.ts';

export type Spent = Pick<Spend, 'usd' | 'tokens'>;

/** What the ledger counts against `budget.per_task`, and against `budget.per_day` on the local `day`. */
export interface SpentSoFar {
  task: Spent;
  today: Spent;
  day: string;
  utcOffset: number;
}

/** The first part of the budget that keeps any agent from starting on a task, if any. */
export function budgetDelay(task: Task, change: Change | undefined, context: AgentContext): Delay | undefined {
  const overTask = taskExcess(spentSoFar(context.ledger, change, context).task, context.config);
  return overTask
    ? { reason: 'budget', detail: overTask, remedy: { verb: 'retry', task: task.id } }
    : dayDelay(context);
}

/** The first part of the budget that keeps every agent from starting now, if any. */
export function dayDelay(context: AgentContext): Delay | undefined {
  const { config, ledger, now, utcOffset } = context;
  const stopped = stopNotice(context);
  if (stopped) return { reason: 'budget', detail: stopped };

  const overDay = dayExcess(spentSoFar(ledger, undefined, context).today, config);
  if (overDay) return { reason: 'budget', detail: overDay, until: localMidnight(now, utcOffset) + DAY };

  const until = nextOpening(context);
  if (until <= now) return undefined;
  return { reason: 'budget', detail: `the next of budget.windows opens at ${localTime(until, utcOffset)}`, until };
}

export function spentSoFar(
  { allowance }: AgentContext['ledger'],
  change: Change | undefined,
  { now, utcOffset }: Pick<Moment, 'now' | 'utcOffset'>,
): SpentSoFar {
  const runs = change?.jobs.slice(change.retryFrom).flatMap(({ result }) => result?.runs ?? []) ?? [];
  const day = localDay(now, utcOffset);
  return { task: totalOf(runs), today: allowance.spend?.find((one) => one.day === day) ?? totalOf([]), day, utcOffset };
}

export function taskExcess(spent: Spent, { budget }: AgentsConfig): string | undefined {
  const over = excess(spent, budget.per_task);
  return over && `it has spent ${over} (budget.per_task)`;
}

export function dayExcess(spent: Spent, { budget }: AgentsConfig): string | undefined {
  const over = excess(spent, budget.per_day);
  return over && `today's runs have spent ${over} (budget.per_day)`;
}

export function stopNotice({ config, now, utcOffset }: Moment): string | undefined {
  const stop = config.budget.stop_at;
  return stop !== undefined && stop <= now ? `budget.stop_at (${localTime(stop, utcOffset)}) has passed` : undefined;
}

export function ceilingDelay(alias: string, { config, ledger, now, utcOffset }: AgentContext): Delay | undefined {
  const ceiling = config.budget.weekly_ceiling;
  if (ceiling === undefined) return undefined;
  const week = ledger.allowance.weekly?.findLast((use) => loginOf(use.alias, config) === loginOf(alias, config));
  if (week === undefined || week.resets_at <= now || week.used < ceiling) return undefined;
  const used = `harness ${alias} has used ${Math.round(week.used * 100)}% of its week (budget.weekly_ceiling)`;
  const until = week.resets_at;
  return { reason: 'budget', detail: `${used}, which ends at ${localTime(until, utcOffset)}`, until };
}

/** Harnesses that run one program in one environment draw on one subscription, whatever their models. */
function loginOf(alias: string, config: AgentsConfig): string {
  const harness = harnessNamed(config, alias);
  return JSON.stringify([harness?.kind, harness && 'env' in harness ? harness.env : undefined]);
}

function excess(spend: Spent, limit: Amount = {}): string | undefined {
  const { usd = Infinity, tokens = Infinity } = limit;
  if (spend.usd >= usd) return `${showUsd(spend.usd)} of ${showUsd(usd)}`;
  if (spend.tokens >= tokens) return `${showTokens(spend.tokens)} of ${showTokens(tokens)} tokens`;
  return undefined;
}

/** When the first window that has not closed opens, which is in the past for one that is open. */
function nextOpening({ config, now, utcOffset }: Moment): number {
  if (config.budget.windows.length === 0) return now;
  // From yesterday, whose window may reach past midnight, to this day next week.
  const midnights = Array.from({ length: 9 }, (_, index) => localMidnight(now, utcOffset) + (index - 1) * DAY);
  const openings = config.budget.windows.flatMap(({ days, from, minutes }) =>
    midnights
      .filter((midnight) => days.includes(localWeekday(midnight, utcOffset)))
      .map((midnight) => midnight + from * MINUTE)
      .filter((opening) => opening + minutes * MINUTE > now),
  );
  return Math.min(...openings);
}
