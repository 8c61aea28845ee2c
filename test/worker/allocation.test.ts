import { mkdirSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import type { Job } from '../../src/model/job.ts';
import { jobFolder } from '../../src/store/job-folder.ts';
import { inAllocation } from '../../src/worker/supervisor/allocation.ts';
import { tempDir } from '../support/temp.ts';

test.each([
  [false, undefined, 'unavailable'],
  [true, undefined, 'unavailable'],
  [false, 'lost', 'unavailable'],
  [false, 'cancelled', 'cancelled'],
])('a check (pass: %s) that ends just before the signal, with the request %s, is %s', async (pass, request, kind) => {
  const folder = jobFolder(tempDir(), 'j');
  mkdirSync(folder.path, { recursive: true });
  if (request) writeFileSync(folder.ending, request);
  const allocation = inAllocation(folder, { runner: 'rack', agents: [] } as Job, new AbortController());
  const settled = allocation.settle({ kind: 'checked', pass, checks: [] });
  setImmediate(allocation.onSignal);
  expect(await settled).toMatchObject({ kind });
});
