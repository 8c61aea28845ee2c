import type { Config } from '../../config/config.ts';
import { DAY, MINUTE } from '../../model/time.ts';
import type { View } from '../ports.ts';
import { type Cost, costIn } from './cost.ts';
import { timeLeft } from './finish-time.ts';
import type { Range } from './range.ts';
import { workLeft } from './work-left.ts';

export interface Forecast {
  /** The tasks that can still be done. */
  left: number;
  /** Those of them that wait for the owner. The forecast takes it that they go on now. */
  blocked: number;
  /** Work is paused or halted, or the remote is out of reach. The forecast takes it that it goes on now. */
  halted: boolean;
  /** When the last should merge, in epoch milliseconds. Absent when none is left, or too few have merged to tell. */
  finish?: Range;
  spend: { usd: Cost; tokens: Cost };
}

/** When the roadmap should be finished and what it should cost, from what its merged tasks took. */
export function forecast(view: View): Forecast {
  const { world, plan } = view;
  const { mode, contamination, unfetched } = plan.ledger;
  const left = workLeft(view);
  const working = left.length > 0 && world.config.caps.implementers > 0 ? timeLeft(view, left) : undefined;
  const [start, share] = [agentsBackAt(view), shareOfWeek(world.config)];
  const at = (ms: number): number => Math.round(start + ms / share);
  return {
    left: left.length,
    blocked: left.filter(({ blocked }) => blocked).length,
    halted: mode !== 'running' || (contamination ?? unfetched) !== undefined || plan.stuck,
    finish: working && { low: at(working.low), likely: at(working.likely), high: at(working.high) },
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
