import { utimesSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { lockHolder, tryLock } from '../../src/os/locks/lock.ts';
import { identify } from '../../src/os/process/identity.ts';
import { tempDir, writeFiles } from '../support/temp.ts';

const parent = identify(process.ppid);

/** Whether a lock can be taken from a holder that has not been heard from for years. */
async function takenFrom(claim: string) {
  const folder = tempDir();
  writeFiles(folder, { 7: claim });
  utimesSync(join(folder, '7'), 1, 1);
  const release = await tryLock(folder, { purpose: 'a test' });
  await release?.();
  return release !== undefined;
}

const claimBy = (process: object) => JSON.stringify({ purpose: 'a tick', process });

test('a live holder that is only slow keeps its lock', async () => {
  expect(await takenFrom(claimBy(parent))).toBe(false);
});

test.each([
  ['whose pid now belongs to another process', claimBy({ ...parent, start: '1' })],
  ['from before a restart', claimBy({ ...parent, boot: 'an earlier boot' })],
  ['on another host, with no heartbeat', claimBy({ ...parent, host: 'elsewhere', boot: 'its own' })],
  ['that a power cut filled with NULs', '\0'.repeat(80)],
])('a claim %s is taken over', async (_, claim) => {
  expect(await takenFrom(claim)).toBe(true);
});

test('a lock names its holder until it is released', async () => {
  const folder = tempDir();
  const release = await tryLock(folder, { purpose: 'a test' });
  expect(await tryLock(folder, { purpose: 'another' })).toBeUndefined();
  expect((await lockHolder(folder)).purpose).toBe('a test');
  await release();
  expect(await lockHolder(folder)).toBeUndefined();
});
