import type { Config } from '../../config/config.ts';
import { DAY, MINUTE } from '../../model/time.ts';
import type { View } from '../ports.ts';
import { pastApprovals } from './approvals.ts';
import { type Cost, costIn } from './cost.ts';
import { finishTime } from './finish-time.ts';
import type { Range } from './range.ts';
import { workLeft } from './work-left.ts';

export interface Forecast {
  /** The tasks that can still be done. */
  left: number;
  /** Those of them that wait for the owner. The forecast takes it that they go on now. */
  blocked: number;
  /** Work is paused or halted, or the remote is out of reach. The forecast takes it that it goes on now. */
  halted: boolean;
  /** How the owner is taken to give the approvals that are known to be needed: `at-once`, until one has been given. */
  approvals?: 'as-usual' | 'at-once';
  /** When the last should merge, in epoch milliseconds. Absent when none is left, or too few have merged to tell. */
  finish?: Range;
  spend: { usd: Cost; tokens: Cost };
}

/** When the roadmap should be finished and what it should cost, from what its merged tasks took. */
export function forecast(view: View): Forecast {
  const { world, plan } = view;
  const { mode, contamination, unfetched } = plan.ledger;
  const left = workLeft(view);
  const calendar = { start: agentsBackAt(view), stretch: 1 / shareOfWeek(world.config) };
  const knowsOwner = pastApprovals(plan.ledger).length > 0;
  const unapproved = left.some(({ approval }) => approval === 'awaited' || (!approval && !world.config.merge.auto));
  return {
    left: left.length,
    blocked: left.filter(({ blocked, approval }) => blocked || (approval === 'awaited' && !knowsOwner)).length,
    halted: mode !== 'running' || (contamination ?? unfetched) !== undefined || plan.stuck,
    approvals: unapproved ? (knowsOwner ? 'as-usual' : 'at-once') : undefined,
    finish: left.length > 0 && world.config.caps.implementers > 0 ? finishTime(view, left, calendar) : undefined,
    spend: { usd: costIn('usd', plan, left), tokens: costIn('tokens', plan, left) },
  };
}

/** Now, unless nothing runs and work waits for a limit or a budget to lift. */
function agentsBackAt({ world, plan }: View): number {
  const lifts = plan.waits.filter(({ reason, until }) => until && (reason === 'cooldown' || reason === 'budget'));
  if (lifts.length === 0 || plan.waits.some(({ reason }) => reason === 'running')) return world.now;
  return lifts.reduce((first, { until = first }) => Math.min(first, until), Infinity);
}

/** The part of the time in which `budget.windows` lets agents start. */
function shareOfWeek({ budget: { windows } }: Config): number {
  const open = windows.reduce((total, { days, minutes }) => total + days.length * minutes * MINUTE, 0);
  return open === 0 ? 1 : Math.min(1, open / (7 * DAY));
}
