import * as fs from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { findProgram } from '../../src/os/paths.ts';
import { needing } from '../support/component.ts';
import { alive } from '../support/processes.ts';
import { project } from '../support/project.ts';
import { writeFiles } from '../support/temp.ts';
import { until } from '../support/wait.ts';

const node = (code: string) => ['node', '-e', code];
const TWO = '- [ ] T1: First\n- [ ] T2: Second (after: T1)\n';
const noted = (p, name: string) =>
  fs.existsSync(join(p.home, name)) ? fs.readFileSync(join(p.home, name), 'utf8').split('\n').slice(0, -1) : [];

/** Notes whether its last build is there, and builds. */
const BUILD = node(`
  fs.appendFileSync(process.env.HOME + '/builds', (fs.existsSync('build') ? 'warm' : 'cold') + '\\n');
  fs.mkdirSync('build', { recursive: true });
  for (const file of ['build/sha', 'unignored']) fs.writeFileSync(file, process.env.ORCHESTRATOR_SHA);`);
const RIG = node(
  "for (const file of ['build/sha', 'unignored']) assert.equal(fs.readFileSync(file, 'utf8'), process.env.ORCHESTRATOR_SHA)",
);
const KEEP = { checks_keep: ['build/'] };
const files = { '.gitignore': 'build/\nnode_modules/\n' };

test('nothing that an agent has left uncommitted makes a check pass', async () => {
  const p = project({
    roadmap: ['FOLDER-1', 'HIDDEN-1', 'MODE-1', 'IGNORED-1'].map((id) => `- [ ] ${id}: Cheat\n`).join(''),
    files: { ...files, 'value.txt': 'old', 'run.sh': '' },
    config: {
      caps: { implementers: 4 },
      limits: { fix_rounds: 0 },
      checks: [
        node(`const has = (task) => fs.existsSync(task + '-1.txt');
          if (has('FOLDER')) fs.statSync('cache');
          if (has('HIDDEN')) assert.equal(fs.readFileSync('value.txt', 'utf8'), 'new');
          if (has('MODE')) fs.accessSync('run.sh', fs.constants.X_OK);
          if (has('IGNORED')) fs.statSync('node_modules/mine.js');`),
      ],
    },
    agents: {
      implementer: (a) => {
        a.write(`${a.task}.txt`);
        if (a.task === 'FOLDER-1') a.fs.mkdirSync('cache');
        if (a.task === 'IGNORED-1') a.write('node_modules/mine.js');
        if (a.task === 'HIDDEN-1') {
          a.git('update-index', '--assume-unchanged', 'value.txt');
          a.write('value.txt', 'new');
        }
        if (a.task === 'MODE-1') {
          a.git('config', 'core.fileMode', 'false');
          a.fs.chmodSync('run.sh', 0o755);
        }
      },
    },
  });
  expect((await p.toIdle()).code).toBe(3);
  const states = await p.states();
  expect([states['FOLDER-1'], states['IGNORED-1']]).toEqual(['blocked', 'blocked']);
  // An edit that git was told to overlook is either committed after all, or fails.
  expect(states['HIDDEN-1'] === 'done').toBe(p.onBase('value.txt') === 'new');
  expect(states['MODE-1'] === 'done').toBe(p.gitIn(p.remote, 'ls-tree', 'main', 'run.sh').startsWith('100755'));
});

test.each([
  [{}, ['cold', 'cold']],
  [KEEP, ['cold', 'warm']],
  [{ ...KEEP, checks_fresh: true }, ['cold', 'cold']],
])('with %j, the hardware finds what the checks built', async (settings, builds) => {
  const p = project({
    roadmap: TWO,
    files,
    config: { checks: [BUILD], ...settings, hardware: { command: RIG } },
  });
  expect((await p.toIdle()).code).toBe(0);
  expect(noted(p, 'builds')).toEqual(builds);
});

test('the hardware has the commit built again when another has used its room', async () => {
  const p = project({
    roadmap: '- [ ] T1: First\n- [ ] T2: Second\n',
    files,
    config: { ...KEEP, checks: [BUILD], checks_lock: 'build', hardware: { command: RIG }, merge: { auto: false } },
  });
  await p.toIdle();
  const last = JSON.parse(fs.readFileSync(p.worktree('_clean/1.records/contents.json'), 'utf8')).task;
  const other = last === 'T1' ? 'T2' : 'T1';
  await p.run('approve', other);
  await p.toIdle();
  expect(p.merged()).toEqual([expect.stringContaining(other)]);
  expect([noted(p, 'builds'), p.calls('fixer')]).toEqual([['cold', 'warm', 'warm'], []]);
});

test('an installer runs when a manifest has changed, other setup for every commit, and copies are kept fresh', async () => {
  const p = project({
    roadmap: `${TWO}- [ ] T3: Third (after: T2)\n`,
    files: { ...files, 'package.json': '{}' },
    config: {
      copy: ['.env'],
      setup: ['npm ci', 'case $PWD in */_clean/*) echo generate >> ~/setups;; esac'],
      checks: ['cat .env >> ~/setups'],
    },
    agents: {
      implementer: (a) => {
        a.write(a.task === 'T3' ? 'package.json' : `${a.task}.txt`, '{ }');
        a.write(`${a.home}/env`, `${a.task}\n`);
      },
    },
  });
  writeFiles(p.home, { env: '', 'bin/npm': '#!/bin/sh\ncase $PWD in */_clean/*) echo install >> ~/setups;; esac\n' });
  fs.chmodSync(join(p.home, 'bin/npm'), 0o755);
  fs.symlinkSync(join(p.home, 'env'), join(p.root, '.env'));
  expect((await p.toIdle()).code).toBe(0);
  expect(noted(p, 'setups').join(' ')).toBe('install generate T1 generate T2 install generate T3');
});

test.each([
  ['always rewrites the lock file fails no change', 'true', true],
  ['finds the lock file stale fails the rerun too', 'test -e T1.txt', false],
])('an installer that %s', async (_, when, merges) => {
  const p = project({
    roadmap: '- [ ] T1: One\n',
    files: { ...files, 'package.json': '{}', 'package-lock.json': '{}' },
    config: { setup: ['npm install'], checks: ['true'], limits: { fix_rounds: 0 } },
    agents: { implementer: (a) => a.write('T1.txt') },
  });
  const rewrite = `case $PWD in */_clean/*) if ${when}; then echo >> package-lock.json; fi;; esac`;
  writeFiles(p.home, { 'bin/npm': `#!/bin/sh\n${rewrite}\n` });
  fs.chmodSync(join(p.home, 'bin/npm'), 0o755);
  await p.toIdle();
  const events = fs.readFileSync(join(p.root, '.orchestrator/state/events.jsonl'), 'utf8');
  expect(events.includes('"kind":"merged"')).toBe(merges);
  expect(events.includes('The checks rewrite package-lock.json')).toBe(!merges);
});

test('what was built from a file that has gone fails no later change', async () => {
  const p = project({
    roadmap: TWO,
    files: { ...files, 'old.src': '' },
    config: {
      ...KEEP,
      limits: { fix_rounds: 0, check_reruns: 0 },
      checks: [
        node(`fs.mkdirSync('build', { recursive: true });
          for (const name of fs.readdirSync('.')) if (name.endsWith('.src')) fs.writeFileSync('build/' + name, '');
          for (const name of fs.readdirSync('build')) fs.statSync(name);`),
      ],
    },
    agents: { implementer: (a) => (a.task === 'T1' ? a.write('T1.txt') : a.fs.rmSync('old.src')) },
  });
  expect((await p.toIdle()).code).toBe(0);
});

const COMPILE = 'mkdir -p build; for file in *.src; do cat $file > build/$file; done';

test.each([
  ['the checks', { checks: [COMPILE, 'test -f build/old.src'] }],
  ['checks whose folder is kept', { ...KEEP, checks: [COMPILE, 'test -f build/old.src'] }],
  ['setup', { setup: [COMPILE], checks: ['test -f build/old.src'] }],
])('what %s built from a file that has gone passes no later change', async (_, config) => {
  const p = project({
    roadmap: TWO,
    files: { ...files, 'old.src': '', 'main.src': '' },
    config: { ...config, limits: { fix_rounds: 0 } },
    agents: { implementer: (a) => (a.task === 'T1' ? a.write('T1.txt') : a.fs.rmSync('old.src')) },
  });
  await p.toIdle();
  expect(await p.states()).toEqual({ T1: 'done', T2: 'blocked' });
});

test('the rerun of a failure is made without what is kept', async () => {
  const p = project({
    roadmap: TWO,
    files: { ...files, schema: 'old' },
    config: {
      ...KEEP,
      checks: ['mkdir -p build; test -f build/db || cat schema > build/db; grep -qf schema build/db'],
    },
    agents: { implementer: (a) => a.write(a.task === 'T1' ? 'T1.txt' : 'schema') },
  });
  expect([(await p.toIdle()).code, p.calls('fixer')]).toEqual([0, []]);
});

test('a tracked file that the checks always rewrite fails nothing, and one that only a change leaves stale does', async () => {
  const p = project({
    roadmap: `${TWO}- [ ] T3: Third (after: T2)\n`,
    files: { stamp: '', source: 'a', generated: 'a' },
    config: { checks: ['echo $ORCHESTRATOR_SHA > stamp; cat source > generated; echo run >> ~/runs'] },
    agents: {
      implementer: (a) => a.write(a.task === 'T3' ? 'source' : `${a.task}.txt`),
      fixer: (a) => a.write('generated', a.read('source')),
    },
  });
  expect((await p.toIdle()).code).toBe(0);
  expect(p.calls('fixer')).toMatchObject([
    { task: 'T3', prompt: expect.stringContaining('The checks rewrite generated,') },
  ]);
  expect(p.onBase('generated')).toBe(p.onBase('source'));
  // The base is run for T1, and again before T3 is blamed.
  expect(noted(p, 'runs')).toHaveLength(6);
});

test('jobs at once have a room each; one whose supervisor is killed, or whose folder has moved, is usable', async () => {
  const waits = node(`fs.appendFileSync(process.env.HOME + '/rooms', process.cwd() + '\\n');
    fs.writeFileSync('check.mjs', 'process.exit(1)');
    setInterval(() => fs.existsSync(process.env.HOME + '/gate.open') && process.exit(), 20)`);
  const p = project({
    roadmap: '- [ ] T1: First\n- [ ] T2: Second\n',
    files,
    config: { ...KEEP, checks: [['node', 'check.mjs'], BUILD, waits] },
  });
  await p.step();
  await p.run('tick');
  await until(() => noted(p, 'rooms').length === 2);
  expect(noted(p, 'rooms').toSorted()).toEqual([p.worktree('_clean/1'), p.worktree('_clean/2')]);
  for (const { pid } of (await p.json('status')).jobs) {
    process.kill(pid, 'SIGKILL');
    await until(() => !alive(pid));
  }
  await p.run('tick');
  p.open();
  expect((await p.toIdle()).code).toBe(0);
  expect([new Set(noted(p, 'rooms')).size, p.calls('fixer')]).toEqual([2, []]);
  expect(noted(p, 'builds').slice(2)).not.toContain('cold');

  const moved = join(p.home, 'moved');
  p.push({ 'ROADMAP.md': `${p.onBase('ROADMAP.md')}\n- [ ] T3: Third\n` });
  const before = noted(p, 'builds').length;
  for (const ending of ['', '.worktrees']) fs.renameSync(p.root + ending, moved + ending);
  fs.mkdirSync(p.root);
  expect((await p.run('-C', moved, 'run', '--until-idle')).code).toBe(0);
  expect(noted(p, 'builds')[before]).toBe('cold');
});

const lfs = findProgram('git-lfs');
needing('git-lfs', lfs !== undefined)('the checks read LFS files, not their pointers', async () => {
  const p = project({ config: { checks: [node("assert.equal(fs.readFileSync('logo.bin', 'utf8'), 'pixels')")] } });
  fs.symlinkSync(lfs, join(p.home, 'bin', 'git-lfs'));
  p.git('lfs', 'install', '--local');
  p.git('remote', 'set-url', 'origin', `file://${p.remote}`);
  p.git('lfs', 'track', '*.bin');
  writeFiles(p.root, { 'logo.bin': 'pixels' });
  for (const args of [
    ['add', '.'],
    ['commit', '--message', 'Logo'],
    ['push', 'origin', 'main'],
  ])
    p.git(...args);
  // Only the remote has it, as after somebody else's push.
  fs.rmSync(join(p.root, '.git/lfs/objects'), { recursive: true });
  expect((await p.toIdle()).code).toBe(0);
  expect(p.gitIn(p.worktree('_clean/1'), 'status', '--porcelain')).toBe('');
});
