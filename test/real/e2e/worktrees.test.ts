import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { COMMAND, project } from '../../support/project.ts';
import { writeFiles } from '../../support/temp.ts';
import { until } from '../../support/wait.ts';

const node = (code: string) => ['node', '-e', code];

test("a nested repository does not merge as an empty link; an agent's edit to what setup made does merge", async () => {
  const p = project({
    roadmap: '- [ ] T1: Nested\n- [ ] T2: Locked\n',
    config: {
      limits: { fix_rounds: 0 },
      setup: [
        node("for (const name of ['deps.lock', 'stamp']) if (!fs.existsSync(name)) fs.writeFileSync(name, 'made')"),
      ],
    },
    agents: {
      implementer: (a) => {
        if (a.task === 'T2') return a.write('deps.lock', 'one more');
        a.write('lib/a.js');
        for (const args of [['init'], ['add', '.'], ['commit', '-m', 'Mine']]) a.git('-C', 'lib', ...args);
      },
    },
  });
  expect((await p.toIdle()).stdout).toContain('lib is a git repository of its own');
  expect(p.filesOnBase().filter((path) => /lib|deps|stamp/.test(path))).toEqual(['deps.lock']);
});

test('an edit made while the checks run is no evidence for the commit, and is left alone', async () => {
  const waits =
    "fs.writeFileSync(process.env.HOME + '/checking', ''); setInterval(() => fs.existsSync(process.env.HOME + '/gate.open') && process.exit(), 20)";
  const p = project({
    config: { checks: [node(waits), ['node', 'check.mjs']], limits: { check_reruns: 0 } },
    agents: { implementer: (a) => a.write('BROKEN') },
  });
  await p.step();
  await p.run('tick');
  await until(() => existsSync(join(p.home, 'checking')));
  rmSync(join(p.worktree('T1'), 'BROKEN'));
  p.open();
  await p.jobsEnded();
  expect((await p.json('tick', '--dry-run')).plan.waits).toMatchObject([
    { detail: expect.stringContaining('check.mjs failed') },
  ]);
  expect(existsSync(join(p.worktree('T1'), 'BROKEN'))).toBe(false);
});

test('setup that fails on the base is repaired there, and the task starts again from the mended base', async () => {
  const p = project({
    files: { BROKEN: '' },
    config: { setup: [['node', 'check.mjs']] },
    agents: { implementer: (a) => (a.task === 'T1' ? a.write('T1.txt') : a.fs.rmSync('BROKEN')) },
  });
  expect((await p.toIdle()).code).toBe(0);
  expect(p.merged()).toEqual([expect.stringMatching(/^repair-/), 'T1: First']);
});

test('an update that brings new dependencies and moves the roadmap costs no fix round', async () => {
  const p = project({
    files: { 'wanted.txt': '1', '.gitignore': 'installed\n' },
    config: {
      setup: [node("fs.copyFileSync('wanted.txt', 'installed')")],
      checks: [node("assert.equal(fs.readFileSync('installed', 'utf8'), fs.readFileSync('wanted.txt', 'utf8'))")],
    },
  });
  await p.step();
  p.push((clone) => (writeFiles(clone, { 'wanted.txt': '2' }), p.gitIn(clone, 'mv', 'ROADMAP.md', 'PLAN.md')));
  p.configure({ roadmap: ['PLAN.md'] });
  expect((await p.toIdle()).code).toBe(0);
  expect([p.onBase('PLAN.md'), p.calls('fixer')]).toEqual(['- [x] T1: First', []]);
});

test('run reads the config again after a tick that failed', async () => {
  const p = project({
    config: { interval: '1s', guards: [node("fs.writeFileSync('../guarded', 'yes'); process.exit(1)")] },
  });
  const run = execa(process.execPath, [COMMAND, 'run'], { cwd: p.root, env: p.env, extendEnv: false, reject: false });
  await until(() => existsSync(join(p.home, 'guarded')) && readFileSync(join(p.home, 'guarded'), 'utf8'));
  p.configure({ guards: [] });
  await until(() => p.calls().length > 0);
  run.kill();
  expect((await run).stderr).toContain('the guard');
});

test.for(['files', 'files and HEAD'])(
  'a change that merged as it was is collected, though a killed update had moved its %s',
  async (moved) => {
    const p = project();
    while (p.merged().length === 0) await p.step();
    const [folder, from] = [p.worktree('T1'), p.git('rev-parse', 'orchestrator/T1')];
    const to = p.git('commit-tree', `${from}~^{tree}`, '-p', from, '-m', 'An update');
    writeFiles(folder, { '.git/orchestrator-updating': to });
    p.gitIn(folder, 'read-tree', '-m', '-u', from, `${from}~`);
    if (moved === 'files') writeFiles(folder, { '.git/orchestrator-moving': `${from} ${to}` });
    else writeFiles(folder, { '.git/refs/heads/orchestrator/T1': `${to}\n` });
    await p.toIdle();
    expect([(await p.json('status')).action_items, existsSync(folder)]).toEqual([[], false]);
  },
);
