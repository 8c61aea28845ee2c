import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { alive } from '../../support/processes.ts';
import { COMMAND, project } from '../../support/project.ts';
import { writeFiles } from '../../support/temp.ts';
import { until } from '../../support/wait.ts';

/** Notes where it ran, waits while the home has a file named `hold`, and passes once a fixer has been at work. */
const RIG = `import * as fs from 'node:fs';
const { HOME, ORCHESTRATOR_SHA, ORCHESTRATOR_ARTIFACTS } = process.env;
fs.appendFileSync(HOME + '/rig.jsonl', JSON.stringify({ pid: process.pid, cwd: process.cwd(), sha: ORCHESTRATOR_SHA }) + '\\n');
fs.writeFileSync(ORCHESTRATOR_ARTIFACTS + '/frame.png', '');
while (fs.existsSync(HOME + '/hold')) await new Promise((resolve) => setTimeout(resolve, 20));
console.log(fs.existsSync('T1.fix.txt') ? '60 fps' : '12 fps');
process.exitCode = fs.existsSync('T1.fix.txt') ? 0 : 1;
`;

function rigged(hardware = {}, options = {}) {
  const p = project({
    roadmap: '- [ ] T1: Render (hardware)\n',
    files: { 'rig.mjs': RIG },
    config: { hardware: { command: ['node', 'rig.mjs'], ...hardware } },
    ...options,
  });
  const log = join(p.home, 'rig.jsonl');
  const runs = () =>
    (existsSync(log) ? readFileSync(log, 'utf8').split('\n').slice(0, -1) : []).map((line) => JSON.parse(line));
  const publish = async () => {
    for (let step = 0; step < 3; step++) await p.step();
  };
  return { p, runs, publish };
}

test('a FAIL is read back with its numbers and artifacts, then mended, signed off and run again', async () => {
  const { p, runs, publish } = rigged();
  await publish();
  expect((await p.step()).hw_dispatch).toBe(1);
  expect(runs()).toMatchObject([{ cwd: p.worktree('_clean/1'), sha: p.git('rev-parse', 'orchestrator/T1') }]);
  const { action_items } = await p.json('status');
  expect(existsSync(join(/FAIL: 12 fps\. Artifacts: (.*)/.exec(action_items[0].message)[1], 'frame.png'))).toBe(true);
  expect(await p.toIdle()).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('signed off by second; hardware PASS: 60 fps'),
  });
  expect(p.calls().map(({ role }) => role)).toEqual(['implementer', 'diagnoser', 'fixer', 'reviewer']);
  expect(p.calls('diagnoser')[0].prompt).toContain('12 fps');
});

test("the slot is the machine's, and stays taken until a dead supervisor's orphans are gone", async () => {
  const one = rigged({ lock_file: '../gpu.lock' });
  const other = rigged({}, { env: { ORCHESTRATOR_LOCK_DIR: one.p.env.ORCHESTRATOR_LOCK_DIR } });
  const lockFile = join(one.p.home, 'gpu.lock');
  writeFiles(one.p.home, { hold: '', 'gpu.lock': JSON.stringify({ pid: process.pid, ts: 0, meta: {} }) });
  await Promise.all([one.publish(), other.publish()]);
  expect((await one.p.step()).waits).toMatchObject([{ reason: 'hardware' }]);

  rmSync(lockFile);
  await one.p.run('tick');
  const rig = await until(() => one.runs()[0]);
  const [{ pid }] = (await one.p.json('status')).jobs;
  expect(JSON.parse(readFileSync(lockFile, 'utf8'))).toMatchObject({ pid, meta: { task: 'T1' } });
  process.kill(pid, 'SIGKILL');
  await until(() => !alive(pid));
  if (process.platform !== 'win32') expect((await other.p.step()).hw_dispatch).toBeNull();
  await one.p.run('tick');
  expect(alive(rig.pid)).toBe(false);
  expect((await other.p.step()).hw_dispatch).toBe(1);
});

test('a hardware command that cannot find its compiler is unavailable, and no failure of the change', async () => {
  const { p, publish } = rigged({ command: ['no-such-compiler', 'kernel.cu'], unavailable_exits: [127, 9009, 1] });
  await publish();
  await p.step();
  expect(await p.step()).toMatchObject({ fixers: [], hw_failed: [], waits: [{ reason: 'cooldown' }] });
});

test('a lock may be taken inside itself, passes on the exit code, and keeps others out', async () => {
  const p = project();
  expect(
    (await p.run('lock', 'gpu', '--', 'node', COMMAND, 'lock', 'gpu', '--', 'node', '-e', 'process.exit(7)')).code,
  ).toBe(7);
  const exclusive =
    "const fs = require('fs'); fs.mkdirSync('inside'); require('child_process').execSync('git --version'); fs.rmdirSync('inside')";
  const racers = await Promise.all([1, 2, 3, 4].map(() => p.run('lock', 'build', '--', 'node', '-e', exclusive)));
  expect(racers.map(({ code }) => code)).toEqual([0, 0, 0, 0]);
});

test('checks_lock makes checks wait for the lock', async () => {
  const p = project({ config: { checks_lock: 'build' } });
  await p.step();
  writeFiles(p.home, { hold: '' });
  const holder = p.run(
    'lock',
    'build',
    '--',
    'node',
    '-e',
    "const fs = require('fs'); fs.writeFileSync('../held', ''); setInterval(() => fs.existsSync('../hold') || process.exit(), 20)",
  );
  await until(() => existsSync(join(p.home, 'held')));
  await p.run('tick');
  const log = p.state('jobs', p.ledger().changes[0].jobs[1].id, 'log');
  await until(() => readFileSync(log, 'utf8').includes('waiting for the lock "build"'));
  expect(readFileSync(log, 'utf8')).not.toContain('check.mjs');
  rmSync(join(p.home, 'hold'));
  await Promise.all([holder, p.jobsEnded()]);
  expect((await p.step()).actions).toMatchObject([{ kind: 'publish' }]);
});
