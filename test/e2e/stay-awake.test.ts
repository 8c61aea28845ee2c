import * as fs from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { THIS_SYSTEM } from '../../src/os/process/system.ts';
import { awakeCommands } from '../../src/os/stay-awake.ts';
import { project } from '../support/project.ts';
import { until } from '../support/wait.ts';

/** A project whose implementer waits, under a systemd that allows only the idle lock, as polkit does for cron. */
async function heldAwake() {
  const p = project({
    agents: { implementer: async (agent) => (await agent.gate(), agent.write('T1.txt'), 'RESULT: done') },
  });
  const held = join(p.home, 'held');
  const script = `#!/bin/sh\n[ "$1" = --what=idle ] || exit 1\necho $$ >> '${held}'\nshift 3\nexec "$@"\n`;
  fs.writeFileSync(join(p.home, 'bin', 'systemd-inhibit'), script, { mode: 0o755 });
  await p.run('tick');
  const holder = await until(() => fs.existsSync(held) && Number.parseInt(fs.readFileSync(held, 'utf8')), 'the lock');
  return { p, isHeld: () => THIS_SYSTEM.entry(holder) !== undefined };
}

test.runIf(process.platform === 'linux')('a job keeps the machine awake until it ends', async () => {
  const { p, isHeld } = await heldAwake();
  expect(isHeld()).toBe(true);
  p.open();
  await p.jobsEnded();
  await until(() => !isHeld(), 'the lock to be let go');
  expect((await p.run('doctor')).stdout).toContain("not a desktop's suspend");
});

test.runIf(process.platform === 'linux')('a supervisor that is killed lets the machine sleep', async () => {
  const { p, isHeld } = await heldAwake();
  const { jobs } = await p.json('status');
  expect(isHeld()).toBe(true);
  process.kill(jobs.find(({ task }) => task === 'T1').pid, 'SIGKILL');
  await until(() => !isHeld(), 'the lock to be let go');
});

test('macOS and Windows are asked by their own means', () => {
  expect(awakeCommands(7, 'darwin')).toEqual([['/usr/bin/caffeinate', '-i', '-w', '7']]);
  expect(awakeCommands(7, 'win32')[0]!.at(-1)).toContain(`SetThreadExecutionState(${0x80_00_00_01})`);
});
