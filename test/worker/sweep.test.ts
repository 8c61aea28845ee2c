import { mkdirSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { matcher } from '../../src/model/path-kinds.ts';
import { listUntracked, sweep } from '../../src/worker/checkout/sweep.ts';
import { tempDir, writeFiles } from '../support/temp.ts';

async function setUp() {
  const [room, root] = [tempDir(), tempDir()];
  writeFiles(root, { 'data/seed': '' });
  writeFiles(room, { 'deps/a/index.js': 'a', 'data/seed': '' });
  const untracked = () => ({
    room,
    entries: readdirSync(room),
    isKept: matcher(['out/cache/']),
    copy: { paths: ['data'], root },
  });
  const listing = await listUntracked(untracked());
  const files = () =>
    readdirSync(room, { recursive: true, encoding: 'utf8' }).map((path) => path.replaceAll('\\', '/'));
  return { room, swept: (keep = true) => sweep(untracked(), listing, keep), files: () => files().toSorted().join(' ') };
}

test('what the checks made goes, inside the folders of setup and of a copy too, unless it is kept', async () => {
  const { room, swept, files } = await setUp();
  writeFiles(room, { 'deps/.cache/x': '', 'data/test.db': '', 'out/old.js': '', 'out/cache/y': '' });
  mkdirSync(join(room, 'empty'));
  expect(await swept()).toBe(true);
  expect(files()).toBe('data data/seed deps deps/a deps/a/index.js out out/cache out/cache/y');
  expect(await swept(false)).toBe(true);
  expect(files()).toBe('data data/seed deps deps/a deps/a/index.js');
});

test.each([
  ['edited', (room: string) => writeFiles(room, { 'deps/a/index.js': 'patched' })],
  ['removed', (room: string) => rmSync(join(room, 'deps/a'), { recursive: true })],
])('a file of setup that the checks have %s is noticed', async (_, spoil) => {
  const { room, swept } = await setUp();
  spoil(room);
  expect(await swept()).toBe(false);
});
