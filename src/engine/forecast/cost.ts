import type { AgentRun } from '../../model/agent.ts';
import type { Change } from '../../model/ledger.ts';
import type { Plan } from '../../model/plan.ts';
import { mean, type Range, spreadOf, sum } from './range.ts';
import { FEWEST_SAMPLES, samplesOf, type TaskLeft } from './work-left.ts';

/** In one unit. A figure is null while it is unknown. */
export interface Cost {
  so_far: number | null;
  /** In all, once the roadmap is finished. */
  expected: Range | null;
  /** Some runs did not report it, so the true figures are higher. */
  partial: boolean;
}

/** What all the agents' runs in the ledger have cost, and what those for the tasks that are left should add. */
export function costIn(unit: 'usd' | 'tokens', { ledger }: Plan, left: TaskLeft[]): Cost {
  const total = (runs: AgentRun[]): number => runs.reduce((sofar, run) => sofar + (run[unit] ?? 0), 0);
  const reports = (run: AgentRun): boolean => run[unit] !== undefined;
  // A run that was turned away at the door leaves no doubt about what it cost.
  const isSilent = (run: AgentRun): boolean => !reports(run) && run.unavailable === undefined;
  const all = [...ledger.finished.map(({ runs }) => runs), ...ledger.changes.map(runsOf)];
  const partial = all.some((runs) => runs.some(isSilent));
  if (!all.some((runs) => runs.some(reports))) return { so_far: partial ? null : 0, expected: null, partial };

  const spent = sum(all.map(total));
  if (left.length === 0) return { so_far: spent, expected: { low: spent, likely: spent, high: spent }, partial };
  const samples = samplesOf(ledger.finished, ({ runs }) => (runs.some(reports) ? total(runs) : undefined));
  if (samples.length < FEWEST_SAMPLES) return { so_far: spent, expected: null, partial };
  const usual = mean(samples);
  const rest = sum(left.map(({ change }) => (change ? Math.max(0, usual - total(runsOf(change))) : usual)));
  const spread = spreadOf(samples, left.length);
  const expected = { low: spent + rest / spread, likely: spent + rest, high: spent + rest * spread };
  return { so_far: spent, expected, partial };
}

function runsOf({ jobs }: Change): AgentRun[] {
  return jobs.flatMap(({ result }) => result?.runs ?? []);
}
