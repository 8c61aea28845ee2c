import {
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { findProgram } from '../../src/os/paths.ts';
import { needing } from '../support/component.ts';
import { COMMAND, project } from '../support/project.ts';
import { standInSigner } from '../support/signer.ts';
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

  const both = join(q.home, 'both');
  for (const suffix of ['', '.worktrees']) cpSync(twin + suffix, both + suffix, { recursive: true });
  await runIn(q, `${both}.worktrees/T1`, 'hold', 'T1');
  const isHeld = (root: string) =>
    readFileSync(join(root, '.orchestrator/state/ledger.json'), 'utf8').includes('"held"');
  expect([isHeld(both), isHeld(twin)]).toEqual([true, false]);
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

test("a submodule's move is held and shown to the reviewer, although .gitmodules says to ignore it", async () => {
  const p = project({
    files: { '.gitmodules': '[submodule "dep"]\npath = dep\nurl = ../dep\nignore = all\nupdate = none\n' },
    agents: {
      implementer: (a) => {
        a.write('T1.txt');
        a.git('update-index', '--cacheinfo', `160000,${'2'.repeat(40)},dep`);
      },
    },
  });
  mkdirSync(join(p.root, 'dep'));
  p.git('update-index', '--add', '--cacheinfo', `160000,${'1'.repeat(40)},dep`);
  for (const step of ['commit --allow-empty -m Use', 'push origin main']) p.git(...step.split(' '));
  expect((await p.toIdle()).code).toBe(3);
  expect((await p.json('status')).action_items).toMatchObject([{ message: expect.stringMatching(/submodule.*dep/) }]);
  await p.run('approve', 'T1');
  await p.toIdle();
  expect(p.calls('reviewer')[0].prompt).toContain('+Subproject commit 2222');
});

test.runIf(process.platform === 'linux')(
  "with many settings of the owner's and awkward files, two tasks merge, and the owner's config is as it was",
  async () => {
    const p = project({
      roadmap: roadmap('T1', 'T2'),
      files: { 'a.txt': 'a\n', 'docs/b.txt': 'b\n', 'manual/b.txt': 'b\n' },
      agents: {
        implementer: (a) => {
          a.git('config', '--global', 'user.name', 'Agent');
          a.write(`${a.task}.txt`, `${a.git('config', 'my.setting').trim()}\r\nmixed\n`);
          a.fs.writeFileSync(Buffer.from(`caf\xE9-${a.task}.txt`, 'latin1'), 'x');
          if (a.task === 'T1') return a.write('a.txt', 'b\n');
          a.fs.rmSync('docs', { recursive: true });
          a.fs.symlinkSync('manual', 'docs');
          a.fs.unlinkSync(Buffer.from('old\xE9.txt', 'latin1'));
        },
      },
    });
    p.push((clone) => writeFileSync(Buffer.from(`${clone}/old\xE9.txt`, 'latin1'), 'old'));
    const on = `core.ignoreStat core.autocrlf core.safecrlf core.splitIndex feature.manyFiles push.followTags fetch.prune
      fetch.pruneTags transfer.fsckObjects merge.verifySignatures commit.gpgSign log.showSignature diff.noprefix my.setting`;
    const others = `color.ui=always diff.external=false merge.ff=only push.default=nothing core.abbrev=4
      safe.bareRepository=explicit status.showUntrackedFiles=no merge.conflictStyle=zdiff3 i18n.commitEncoding=ISO-8859-1`;
    p.git('tag', '--annotate', '--message', 'Mine', 'private');
    const config = join(p.home, '.gitconfig');
    const plain = readFileSync(config, 'utf8');
    for (const setting of `${on} ${others}`.split(/\s+/))
      p.git('config', '--global', setting.split('=')[0], setting.split('=')[1] ?? 'true');
    p.git('config', '--global', 'gpg.program', standInSigner(p.home));
    const before = readFileSync(config, 'utf8');

    expect(await p.toIdle()).toMatchObject({ code: 0 });
    expect([readFileSync(config, 'utf8'), p.git('tag')]).toEqual([before, 'private']);
    writeFileSync(config, plain);
    expect([p.onBase('a.txt'), p.onBase('T2.txt'), p.onBase('docs'), p.gitIn(p.remote, 'tag')]).toEqual([
      'b',
      'true\nmixed',
      'manual',
      '',
    ]);
    expect(p.filesOnBase().filter((name) => name.includes('351'))).toEqual([
      String.raw`"caf\351-T1.txt"`,
      String.raw`"caf\351-T2.txt"`,
    ]);
    expect(readdirSync(`${p.root}.worktrees`)).toEqual(['_clean']);
  },
);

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
