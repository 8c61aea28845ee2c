import { join } from 'node:path';
import { expect, test } from 'vitest';
import { importBundled } from './bundle.mjs';

const { simulate }: typeof import('./simulate.ts') = await importBundled(join(import.meta.dirname, 'simulate.ts'));
const BATCH = 50;
const { SIM_SEED, SIM_SEEDS } = process.env;
const first = Number(SIM_SEED ?? 1);
const last = first - 1 + Number(SIM_SEEDS ?? (SIM_SEED === undefined ? 100 : 1));
const batches = Array.from({ length: Math.ceil((last - first + 1) / BATCH) }, (_, index) => first + index * BATCH);

test.each(batches.map((from) => [from, Math.min(from + BATCH - 1, last)]))(
  'no rule is broken in seeds %i to %i',
  async (from, to) => {
    const failures: string[] = [];
    for (let seed = from; seed <= to; seed++) {
      const { breaches, trace } = await simulate(seed).catch((error: Error) => ({
        breaches: [error.stack],
        trace: [],
      }));
      if (first === last) console.log(trace.join('\n'));
      if (breaches.length > 0) failures.push(`SIM_SEED=${seed} replays this: ${breaches[0]}`);
    }
    expect(failures).toEqual([]);
  },
  600_000,
);

test('a seed gives the same run each time', async () => {
  const run = await simulate(7);
  expect(run.trace.length).toBeGreaterThan(10);
  expect(await simulate(7)).toEqual(run);
});
