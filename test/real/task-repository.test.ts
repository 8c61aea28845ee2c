import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, renameSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { findProgram } from '../../src/os/paths.ts';
import { needing } from '../support/component.ts';
import { COMMAND, project } from '../support/project.ts';
import { writeFiles } from '../support/temp.ts';

const roadmap = (...ids: string[]) => ids.map((id) => `- [ ] ${id}: Task ${id}\n`).join('');
const runIn = (p, cwd: string, ...args: string[]) =>
  execa(process.execPath, [COMMAND, ...args], { cwd, env: p.env, extendEnv: false, reject: false });

test('work in a stash, on another branch or in an ignored file is asked for, and never merged without or lost', async () => {
  const p = project({
    roadmap: roadmap('POPS1', 'FORGETS1', 'BRANCH1', 'IGNORED1'),
    files: { '.gitignore': '*.local.js\n*.log\nnode_modules/\n' },
    config: { caps: { implementers: 4 } },
    agents: {
      implementer: (a) => {
        const told = /## What is missing[^#]*/.exec(a.prompt)?.[0] ?? '';
        if (told.includes('stash@{0} has edits to POPS1.js')) a.git('stash', 'pop');
        if (told.includes('the branch side has edits to BRANCH1.js')) a.git('merge', 'side');
        if (told.includes('git ignores src/builder/a.local.js.')) a.git('add', '--force', 'src/builder/a.local.js');
        if (a.turn > 1) return;
        if (a.task === 'IGNORED1')
          for (const path of ['src/builder/a.local.js', 'run.log', 'node_modules/x.js']) a.write(path);
        else a.write(`${a.task}.js`, 'parked\n');
        if (a.task === 'POPS1' || a.task === 'FORGETS1') a.git('stash', '--include-untracked');
        if (a.task === 'BRANCH1')
          for (const step of ['switch -c side', 'add -A', 'commit -m Side', 'switch -']) a.git(...step.split(' '));
        a.write(`${a.task}.txt`);
      },
    },
  });
  expect((await p.toIdle()).code).toBe(3);
  expect(p.filesOnBase()).toEqual(expect.arrayContaining(['POPS1.js', 'BRANCH1.js', 'src/builder/a.local.js']));
  expect((await p.json('status')).action_items).toMatchObject([
    { task: 'FORGETS1', message: expect.stringContaining('stash@{0} has edits to FORGETS1.js') },
  ]);
  expect(p.gitIn(p.worktree('FORGETS1'), 'show', 'stash^3:FORGETS1.js')).toBe('parked');
});

test('a moved checkout goes on, a copy keeps to folders of its own, and those may be behind a link', async () => {
  const p = project({
    agents: {
      implementer: (a) => (a.write(`turn-${a.turn}.txt`), a.turn === 1 ? 'RESULT: blocked Which?' : undefined),
    },
  });
  await p.toIdle();
  const [moved, copy, disk] = ['moved', 'copy', 'disk'].map((name) => join(p.home, name));
  renameSync(p.root, moved);
  cpSync(moved, copy, { recursive: true });
  await runIn(p, moved, 'retry', 'T1');
  p.gitIn(moved, 'gc', '--prune=now');
  expect((await runIn(p, moved, 'run', '--until-idle')).exitCode).toBe(0);
  expect(p.filesOnBase()).toEqual(expect.arrayContaining(['turn-1.txt', 'turn-2.txt']));
  expect(existsSync(p.worktree('T1'))).toBe(false);

  const q = project({ agents: { implementer: (a) => (a.write(`turn-${a.turn}.txt`), 'RESULT: blocked Which?') } });
  mkdirSync(disk);
  symlinkSync(disk, `${q.root}.worktrees`, 'junction');
  await q.toIdle();
  const twin = join(q.home, 'twin');
  cpSync(q.root, twin, { recursive: true });
  await runIn(q, twin, 'retry', 'T1');
  await runIn(q, twin, 'run', '--until-idle');
  await runIn(q, join(disk, 'T1'), 'retry', 'T1');
  await q.toIdle();
  const turns = (folder: string) => readdirSync(folder).filter((name) => name.startsWith('turn'));
  expect(turns(join(disk, 'T1'))).toEqual(['turn-1.txt', 'turn-3.txt']);
  expect(turns(`${twin}.worktrees/T1`)).toEqual(['turn-2.txt']);
});

test("submodules are there, follow the base, and are not moved back; the owner's settings publish and refuse nothing", async () => {
  const p = project({
    agents: {
      implementer: async (a) => {
        a.write('seen.txt', a.read('vendor/dep/dep.h'));
        await a.gate();
        for (const step of ['submodule update --init', 'pull origin main', 'add -A', 'commit -m Work'])
          a.git(...step.split(' '));
      },
    },
  });
  const dep = join(p.home, 'dep');
  const release = (text: string) => {
    writeFiles(dep, { 'dep.h': text });
    for (const step of ['init', 'add -A', 'commit -m Release']) p.gitIn(dep, ...step.split(' '));
  };
  release('1');
  for (const [key, value] of [
    ['protocol.file.allow', 'always'],
    ['push.followTags', 'true'],
  ])
    p.git('config', '--global', key, value);
  for (const step of ['submodule add ../dep vendor/dep', 'commit -m Use', 'push origin main', 'tag -am Mine private'])
    p.git(...step.split(' '));
  p.git('config', 'merge.verifySignatures', 'true');
  await p.run('tick');
  release('2');
  p.push((clone) => p.gitIn(clone, 'submodule', 'update', '--init', '--remote'));
  p.open();
  await p.jobsEnded();
  expect((await p.run('logs', 'T1')).stdout).not.toContain('failed');
  expect(readFileSync(join(p.worktree('T1'), 'vendor/dep/dep.h'), 'utf8')).toBe('2');

  expect(await p.toIdle()).toMatchObject({ code: 0 });
  expect([p.onBase('seen.txt'), p.gitIn(p.remote, 'tag')]).toEqual(['1', '']);
  expect(p.gitIn(p.remote, 'rev-parse', 'main:vendor/dep')).toBe(p.gitIn(dep, 'rev-parse', 'HEAD'));
  expect(existsSync(p.worktree('T1'))).toBe(false);
});

const lfs = findProgram('git-lfs');

needing('git-lfs', lfs !== undefined)(
  'LFS files are whole for the agent, and on the remote before their commit',
  async () => {
    const p = project({
      roadmap: roadmap('COMMITS1', 'LEAVES1'),
      agents: {
        implementer: (a) => {
          a.fs.rmSync('old.bin');
          a.git('restore', 'old.bin');
          a.write(`${a.task}.bin`, `${a.read('old.bin')} and ${a.task}`);
          if (a.task === 'COMMITS1') for (const step of ['add -A', 'commit -m Work']) a.git(...step.split(' '));
        },
      },
    });
    symlinkSync(lfs, join(p.home, 'bin', 'git-lfs'));
    const url = pathToFileURL(p.remote).href;
    writeFiles(p.root, { 'old.bin': 'old' });
    for (const step of ['lfs install', 'lfs track *.bin', 'add -A', 'commit -m Asset']) p.git(...step.split(' '));
    p.git('remote', 'set-url', 'origin', url);
    p.git('push', 'origin', 'main');

    expect(await p.toIdle()).toMatchObject({ code: 0 });
    p.gitIn(p.home, 'clone', url, 'fresh');
    for (const task of ['COMMITS1', 'LEAVES1']) {
      expect(p.onBase(`${task}.bin`)).toContain('oid sha256:');
      expect(readFileSync(join(p.home, 'fresh', `${task}.bin`), 'utf8')).toBe(`old and ${task}`);
    }
  },
);
