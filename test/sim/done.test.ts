import { join } from 'node:path';
import { expect, test } from 'vitest';
import { importBundled } from './bundle.mjs';

const { runToTheEnd }: typeof import('./done.ts') = await importBundled(join(import.meta.dirname, 'done.ts'));
const SEEDS = Array.from({ length: Number(process.env.SIM_SEEDS ?? 8) }, (_, index) => index + 1);

test.each([
  ['right', 'accepted'],
  ['wrong', 'open'],
  ['never satisfied', 'open'],
  ['incoherent', 'not-tried'],
] as const)(
  'with a tester that is %s, the run ends as %s and every proof holds',
  async (tester, ending) => {
    let broken = 0;
    for (const seed of SEEDS) {
      const run = await runToTheEnd(tester, seed);
      const unmended = tester === 'right' && run.rounds === 0 && run.proved > 0;
      expect({ seed, breaches: run.breaches, state: run.state }).toEqual({
        seed,
        breaches: [],
        state: unmended ? 'open' : ending,
      });
      broken += run.broken;
    }
    expect(broken).toBeGreaterThan(0);
  },
  600_000,
);
