import { showTokens, showUsd, totalOf } from '../../engine/agents/spend.ts';
import type { Finished } from '../../model/ledger.ts';

const TASKS_COUNTED = 100;

/** For each harness, how the latest merged tasks that it drafted went. A task's cost is that of all its agents. */
export function harnessRecords(finished: Finished[]): string {
  const lines = finished.filter(({ draft }) => draft).slice(-TASKS_COUNTED);
  return [...new Set(lines.map(({ draft }) => draft?.by))]
    .map((alias) => {
      const own = lines.filter(({ draft }) => draft?.by === alias);
      return `${alias} ${own.filter(({ draft }) => draft?.held).length} of ${own.length}, ${costOfEach(own)}`;
    })
    .join('; ');
}

function costOfEach(lines: Finished[]): string {
  const { usd, tokens, unpriced, uncounted } = totalOf(lines.flatMap(({ runs }) => runs));
  if (usd > 0) return `${unpriced > 0 ? 'at least ' : ''}${showUsd(usd / lines.length)} a task`;
  if (tokens > 0)
    return `${uncounted > 0 ? 'at least ' : ''}${showTokens(Math.round(tokens / lines.length))} tokens a task`;
  return 'cost unknown';
}
