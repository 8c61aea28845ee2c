import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { thisMachine } from '../../src/app/this-machine.ts';
import { MINUTE, SECOND } from '../../src/model/time.ts';
import { noteWork } from '../../src/os/locks/lock-work.ts';
import { hasWorkLeft, lockHolder, tryLock } from '../../src/os/locks/lock.ts';
import { identify, isAlive, isLocal, ownIdentity, seemsAlive } from '../../src/os/process/identity.ts';
import { parseIoreg, type ProcessSystem } from '../../src/os/process/system.ts';
import type { ProcessUse } from '../../src/os/process/table.ts';
import { hiddenFromLaunchd } from '../../src/setup/doctor/machine.ts';
import { tempDir } from '../support/temp.ts';
import { world } from '../support/world.ts';

/** A machine that shows no environments, with a clock of its own. `lookUps` counts what would start PowerShell. */
function machine(platform: NodeJS.Platform) {
  const table = new Map<number, ProcessUse>();
  const self = {
    now: Date.now(),
    lookUps: 0,
    names: { host: 'laptop', boot: '', machine: platform === 'darwin' ? 'this Mac' : undefined },
    kill: (...pids: number[]) => pids.forEach((pid) => table.delete(pid)),
    /** Returns the system as that process sees it. */
    start(pid: number, parent = 1): ProcessSystem {
      self.now += SECOND;
      table.set(pid, { pid, parent, cpu: 0, start: String(BigInt(self.now - Date.UTC(1601, 0, 1)) * 10_000n) });
      const list = () => (self.lookUps++, [...table.values()]);
      return {
        platform,
        pid,
        now: () => self.now,
        exists: (one) => table.has(one),
        entry: (one) => list().find((entry) => entry.pid === one),
        table: list,
        carrying: () => [],
        names: () => ({ ...self.names }),
      };
    },
  };
  return self;
}

const GPU = { purpose: 'a benchmark', marker: 'MARKER' };

/** The holder, 10, has started a shell, 11, which has started the work, 12. */
async function benchmarking() {
  const [windows, folder] = [machine('win32'), tempDir()];
  const holder = windows.start(10);
  const release = await tryLock(folder, GPU, holder);
  const began = windows.now;
  windows.start(11, 10);
  noteWork(11, began, holder);
  windows.start(12, 11);
  return { windows, folder, release, holder, waiter: windows.start(20) };
}

test('on Windows, an idle tick takes its lock and looks at a running job without PowerShell', async () => {
  const { windows, folder, release } = await benchmarking();
  const supervisor = ownIdentity(windows.start(30));
  const tick = windows.start(40);
  expect(await lockHolder(folder, tick)).toMatchObject(GPU);
  windows.now += 60 * MINUTE;
  await (
    await tryLock(tempDir(), { purpose: 'a tick' }, tick)
  )();
  expect([seemsAlive(supervisor, windows.now - SECOND, tick), windows.lookUps]).toEqual([true, 0]);
  await release();
});

test.each([
  ['lives', []],
  ['was killed with its shell', [10, 11]],
])('on Windows, work whose holder %s keeps the lock, at one look-up a minute', async (_, killed) => {
  const { windows, folder, release, waiter } = await benchmarking();
  windows.kill(...killed);
  for (let polls = 0; polls < 60; polls++, windows.now += 5 * SECOND)
    expect(await tryLock(folder, GPU, waiter)).toBeUndefined();
  expect(windows.lookUps).toBeLessThanOrEqual(5);

  windows.start(13, 12);
  noteWork(13, windows.now, waiter);
  windows.kill(10, 11, 12);
  expect(await lockHolder(folder, waiter)).toBeDefined();
  windows.kill(13);
  expect(await lockHolder(folder, waiter)).toBeUndefined();
  await release();
});

test("on Windows, strangers that get the holder's pids keep no lock", async () => {
  const { windows, folder, release, waiter } = await benchmarking();
  const { process: holder } = await lockHolder(folder, waiter);
  windows.kill(10, 11, 12);
  for (const [pid, parent] of [[10], [11], [12, 11]]) windows.start(pid, parent);
  expect(isAlive(holder, waiter)).toBe(false);
  windows.now += 3 * MINUTE;
  expect(await lockHolder(folder, waiter)).toBeUndefined();
  await release();
});

test.each([
  ['an hour later', 60 * MINUTE, []],
  ['right after a restart', 0, [4]],
])("on Windows, a stranger's orphan keeps no lock, %s", async (_, pause, restarted) => {
  const { windows, folder, release, waiter } = await benchmarking();
  windows.kill(10, 11, 12);
  windows.now += pause;
  for (const pid of restarted) windows.start(pid);
  windows.start(50, 11);
  expect(await lockHolder(folder, waiter)).toBeUndefined();
  windows.lookUps = 0;
  expect([await lockHolder(folder, windows.start(40)), windows.lookUps]).toEqual([undefined, 0]);
  await release();
});

test('on Windows, what a long script leaves behind keeps the lock', async () => {
  const { windows, folder, release, holder, waiter } = await benchmarking();
  windows.now += 60 * MINUTE;
  windows.start(13, 11);
  windows.kill(11, 12);
  expect(await hasWorkLeft(folder, GPU.marker, holder)).toBe(true);
  windows.kill(10);
  expect(await lockHolder(folder, waiter)).toBeDefined();
  await release();
});

test('on Windows, a lock is not freed because PowerShell gave no answer', async () => {
  const { windows, folder, release, waiter } = await benchmarking();
  const blind = { ...waiter, table: () => [] };
  windows.kill(10);
  expect(await lockHolder(folder, blind)).toBeDefined();
  windows.kill(11, 12);
  expect(await lockHolder(folder, blind)).toBeUndefined();
  await release();
});

test("on Windows, a script's lock file, which has only a pid, is judged without PowerShell", () => {
  const windows = machine('win32');
  const script = { ...ownIdentity(windows.start(10)), aliveAt: undefined };
  expect([seemsAlive(script, 0, windows.start(20)), windows.lookUps]).toEqual([true, 0]);
});

test('on Windows, a tick does not look for what a guard has left running', async () => {
  const root = tempDir();
  const leave = `const child = child_process.spawn(process.execPath, ['-e', 'setTimeout(() => {}, 60000)'], { stdio: 'ignore' });
    fs.writeFileSync('pid', String(child.pid)); child.unref()`;
  const { config } = world([], { guards: [[process.execPath, '-e', leave]] });
  expect(await thisMachine(root, config, 'win32').guard()).toBeUndefined();
  const pid = Number(readFileSync(join(root, 'pid'), 'utf8'));
  expect(isAlive(identify(pid))).toBe(true);
  process.kill(pid);
});

test('a Mac knows its processes under a new name, and not those of a namesake', () => {
  const mac = machine('darwin');
  const agent = ownIdentity(mac.start(10));
  mac.names.host = 'dhcp-10-0-0-7';
  const stop = mac.start(20);
  const namesake = { ...ownIdentity(stop), machine: 'another Mac' };
  expect([agent, namesake].map((one) => isLocal(one, stop))).toEqual([true, false]);
  expect(isAlive(agent, stop)).toBe(true);
  expect(parseIoreg('  | "IOPlatformUUID" = "0A1B-2C"\n')).toMatch(/^[0-9a-f]+$/);
});

test('doctor names a folder that launchd may not read', () => {
  expect(hiddenFromLaunchd('/Users/a', ['/Users/a/Documents-old/x', '/Users/a/desktop/app'])).toMatchObject([
    { status: 'warn', message: expect.stringContaining('~/Desktop, which has /Users/a/desktop/app') },
  ]);
});
