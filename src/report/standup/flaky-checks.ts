import type { Flake } from '../../model/ledger.ts';
import { oneLine } from '../../model/text/text.ts';
import { HOUR } from '../../model/time.ts';

export interface FlakyCheck {
  check: string;
  detail: string;
}

const WEEK = 7 * 24 * HOUR;
const LISTED = 3;

/** The checks that have flaked more than once in the last week, the worst first. */
export function flakyChecks(flakes: readonly Flake[], now: number): FlakyCheck[] {
  const byCheck = new Map<string, Flake[]>();
  for (const flake of flakes.filter(({ at }) => now - at <= WEEK))
    byCheck.set(flake.check, [...(byCheck.get(flake.check) ?? []), flake]);
  return [...byCheck]
    .filter(([, times]) => times.length > 1)
    .sort(([, a], [, b]) => b.length - a.length)
    .slice(0, LISTED)
    .map(([check, times]) => {
      const output = times.at(-1)?.output;
      const detail = `failed and then passed on the same commit ${times.length} times in 7 days`;
      return { check: oneLine(check, 100), detail: output ? `${detail}, last with: ${oneLine(output, 200)}` : detail };
    });
}
