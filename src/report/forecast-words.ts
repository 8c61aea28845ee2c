import { format } from 'date-fns/format';
import { showTokens, showUsd } from '../engine/agents/spend.ts';
import type { Cost } from '../engine/forecast/cost.ts';
import { type Forecast, forecast } from '../engine/forecast/forecast.ts';
import { FEWEST_SAMPLES } from '../engine/forecast/work-left.ts';
import type { View } from '../engine/ports.ts';
import { plural } from '../model/text/text.ts';
import { DAY, formatDuration, HOUR, MINUTE } from '../model/time.ts';

/** What follows "Finish:" and "Cost:" in `status`, the standup and the dashboard. */
export function forecastLines(view: View): { finish: string; cost: string } {
  const made = forecast(view);
  const { usd, tokens } = made.spend;
  const cost = usd.so_far || !tokens.so_far ? costWords(usd, showUsd, made) : tokenWords(tokens, made);
  return { finish: finishWords(made, view), cost };
}

function finishWords({ left, blocked, halted, approvals, finish }: Forecast, { world, plan }: View): string {
  const { now, config } = world;
  if (plan.tasks.every(({ state }) => state === 'done' || state === 'skipped')) return 'no task is left to do';
  if (left === 0) return 'unknown, since what is left comes after a skipped task or is in a cycle';
  if (config.caps.implementers === 0) return 'unknown, since caps.implementers is 0';
  if (!finish) return `unknown until ${FEWEST_SAMPLES} tasks have merged`;
  const moment = format(finish.likely, finish.likely - now < 6 * DAY ? 'EEE HH:mm' : 'd MMM yyyy');
  const provisos = [
    halted && 'work goes on now',
    blocked > 0 && `you unblock ${plural(blocked, 'task')} now`,
    approvals && `you approve ${approvals === 'at-once' ? 'at once' : 'at your usual hours'}`,
  ];
  const proviso = provisos.filter(Boolean).join(' and ');
  return `in ${between(roughly(finish.low - now), roughly(finish.high - now))}, around ${moment}${proviso && `, if ${proviso}`}`;
}

function costWords({ so_far, expected, partial }: Cost, show: (figure: number) => string, { left }: Forecast): string {
  if (so_far === null) return 'unknown, since no harness has reported any';
  const spent = so_far === 0 && !partial ? 'nothing' : `${partial ? 'at least ' : ''}${show(so_far)}`;
  if (left === 0) return spent;
  return `${spent} so far, ${expected ? between(show(expected.low), show(expected.high)) : 'unknown'} in all`;
}

function tokenWords(tokens: Cost, made: Forecast): string {
  return costWords(tokens, (figure) => `${showTokens(Math.round(figure))} tokens`, made);
}

function between(low: string, high: string): string {
  return low === high ? low : `${low} to ${high}`;
}

/** A forecast of hours that named its minutes would claim too much. */
function roughly(ms: number): string {
  const step = ms < MINUTE ? 1 : ms < HOUR ? MINUTE : ms < 4 * HOUR ? 10 * MINUTE : ms < 4 * DAY ? HOUR : DAY;
  return formatDuration(Math.round(ms / step) * step);
}
