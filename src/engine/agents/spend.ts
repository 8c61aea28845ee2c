import type { AgentRun } from '../../model/agent.ts';
import type { Allowance, Spend } from '../../model/allowance.ts';
import { plural } from '../../model/text/text.ts';

const NOTHING: Spend = { runs: 0, usd: 0, tokens: 0, unpriced: 0, uncounted: 0 };

/** Such as `$1.20, 340k tokens` or `cost unknown, 12k tokens`. */
export function describeSpend(runs: AgentRun[]): string {
  return showSpend(totalOf(runs));
}

/** Undefined if no run has reported its cost or its tokens. */
export function reportedSpend(runs: AgentRun[]): string | undefined {
  return runs.some(({ usd, tokens }) => (usd ?? tokens) !== undefined) ? describeSpend(runs) : undefined;
}

/** What the runs that ended on a local day (`YYYY-MM-DD`) spent, if there were any. */
export function spendOn(allowance: Allowance, day: string): string | undefined {
  const spend = allowance.spend?.find((entry) => entry.day === day);
  return spend && showSpend(spend);
}

export function totalOf(runs: AgentRun[], start: Spend = NOTHING): Spend {
  return (
    runs
      // A run that was turned away at the door leaves no doubt about what it cost.
      .filter((run) => run.unavailable === undefined || run.tokens || run.usd)
      .reduce<Spend>(
        (sum, { usd, tokens }) => ({
          runs: sum.runs + 1,
          usd: sum.usd + (usd ?? 0),
          tokens: sum.tokens + (tokens ?? 0),
          unpriced: sum.unpriced + Number(usd === undefined),
          uncounted: sum.uncounted + Number(tokens === undefined),
        }),
        start,
      )
  );
}

export function showUsd(usd: number): string {
  return usd > 0 && usd < 0.005 ? 'under $0.01' : `$${usd.toFixed(2)}`;
}

export function showTokens(tokens: number): string {
  if (tokens < 1000) return String(tokens);
  return tokens < 999_500 ? `${Math.round(tokens / 1000)}k` : `${(tokens / 1e6).toFixed(1)}M`;
}

function showSpend({ runs, usd, tokens, unpriced, uncounted }: Spend): string {
  if (runs === 0) return 'nothing';
  if (unpriced === runs && uncounted === runs) return 'unknown';
  const known = `${showUsd(usd)}${unpriced > 0 ? ` and ${plural(unpriced, 'run')} of unknown cost` : ''}`;
  const counted = `${uncounted > 0 ? 'at least ' : ''}${showTokens(tokens)} tokens`;
  return `${unpriced === runs ? 'cost unknown' : known}, ${uncounted === runs ? 'tokens unknown' : counted}`;
}
