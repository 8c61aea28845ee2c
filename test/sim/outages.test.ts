import { join } from 'node:path';
import { expect, test } from 'vitest';
import { importBundled } from './bundle.mjs';

const { runOutage }: typeof import('./outages.ts') = await importBundled(join(import.meta.dirname, 'outages.ts'));
const SEEDS = Array.from({ length: Number(process.env.SIM_SEEDS ?? 4) }, (_, index) => index + 1);

test.each(['provider', 'disk', 'ci', 'world'] as const)(
  'after an outage of the %s, every task merges with no owner, no attempt charged and no fixer',
  async (outage) => {
    let toldOf = 0;
    for (const seed of SEEDS) {
      const { left, fixers, charged, breaches, told } = await runOutage(outage, seed);
      expect({ seed, left, fixers, charged, breaches }).toEqual({
        seed,
        left: 0,
        fixers: [],
        charged: [],
        breaches: [],
      });
      toldOf += Number(told);
    }
    expect(toldOf).toBeGreaterThan(SEEDS.length / 2);
  },
  600_000,
);
