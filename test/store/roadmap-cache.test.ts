import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { statePath } from '../../src/os/state-folder.ts';
import { readRoadmap } from '../../src/roadmap/index.ts';
import { cachedRoadmap } from '../../src/store/roadmap-cache.ts';
import { tempDir } from '../support/temp.ts';

const sources = [{ path: 'A.md' }, { path: 'B.md' }];
const files = new Map([
  ['A.md', Buffer.from('Keep the API stable.\n\n- [x] T1: One\n- [ ] T2: Two (after: T9)\n  - Proof: `npm test`\n')],
  ['B.md', Buffer.from('Write in Go.\n\n- [ ] T3: Three (hardware)\n')],
]);

function cache() {
  const root = tempDir();
  mkdirSync(statePath(root), { recursive: true });
  const self = {
    path: statePath(root, 'roadmap-cache.json'),
    reads: 0,
    get: (changes = {}) =>
      cachedRoadmap(root, { tip: 'a', sources, mayWrite: true, ...changes }, () => {
        self.reads++;
        return readRoadmap(sources, files);
      }),
  };
  return self;
}

test('the copy equals the roadmap, and holds shared ground rules once', async () => {
  const one = cache();
  const first = await one.get();
  expect(await one.get()).toEqual(first);
  expect(one.reads).toBe(1);
  expect(readFileSync(one.path, 'utf8').match(/Keep the API stable/g)).toHaveLength(1);
});

test.each([{ tip: 'b' }, { sources: [{ path: 'A.md', format: 'kiro' }] }])('%j is read afresh', async (change) => {
  const one = cache();
  await one.get();
  await one.get(change);
  expect(one.reads).toBe(2);
});

test('a copy that is cut short is replaced', async () => {
  const one = cache();
  const first = await one.get();
  writeFileSync(one.path, readFileSync(one.path).subarray(0, 200));
  expect([await one.get(), await one.get()]).toEqual([first, first]);
  expect(one.reads).toBe(2);
});

test('a look leaves no copy', async () => {
  const one = cache();
  await one.get({ mayWrite: false });
  expect(existsSync(one.path)).toBe(false);
});
