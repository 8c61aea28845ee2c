import { join } from 'node:path';
import { expect, test } from 'vitest';
import { importBundled } from '../sim/bundle.mjs';

const { runWorkload }: typeof import('../sim/workload.ts') = await importBundled(
  join(import.meta.dirname, '../sim/workload.ts'),
);

test('half-way through the makespan workload, its length is forecast to within a quarter in nine seeds of ten', async () => {
  const errors: number[] = [];
  for (let seed = 1; seed <= 10; seed++) {
    const { foreseen } = await runWorkload(seed, { implementers: 3, order: 'critical-path', waking: true });
    errors.push(foreseen.ofWhole);
  }
  expect(errors.filter((error) => error <= 0.25).length, errors.join(' ')).toBeGreaterThanOrEqual(9);
}, 300_000);
