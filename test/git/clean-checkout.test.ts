import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { moveCheckout, type Submodules, untrackedOf } from '../../src/git/clean-checkout.ts';
import { isolatedEnv } from '../support/project.ts';
import { tempDir, writeFiles } from '../support/temp.ts';

function owner(files: Record<string, string>) {
  const home = tempDir();
  const env = isolatedEnv(home);
  const gitIn = (cwd: string, ...args: string[]) =>
    execFileSync('git', ['-c', 'protocol.file.allow=always', ...args], { cwd, env, stdio: 'pipe' })
      .toString()
      .trim();
  const commitIn = (dir: string, edits: Record<string, string>) => {
    writeFiles(dir, edits);
    for (const args of [['init'], ['add', '--all'], ['commit', '--message', 'Edit']]) gitIn(dir, ...args);
    return gitIn(dir, 'rev-parse', 'HEAD');
  };
  const root = join(home, 'repo');
  const room = { path: join(home, 'room'), records: join(home, 'records') };
  return {
    home,
    root,
    room: room.path,
    gitIn,
    commitIn,
    first: commitIn(root, files),
    move: (sha: string, more = {}) => moveCheckout(room, { gitDir: join(root, '.git'), sha, ...more }),
    untracked: (submodules?: Submodules) => untrackedOf(room, join(root, '.git'), submodules),
    read: (path: string) => fs.readFileSync(join(room.path, path), 'utf8'),
    has: (path: string) => fs.existsSync(join(room.path, path)),
  };
}

test('whatever a run did to the checkout and its .git, a move leaves the commit, and the rest is listed', async () => {
  const o = owner({ 'a.txt': 'a', 'b.txt': 'b', 'gone.txt': '', 'run.sh': '', '.gitignore': 'build/\n' });
  o.gitIn(o.root, 'config', 'core.ignoreStat', 'true');
  await o.move(o.first);
  o.gitIn(o.room, 'update-index', '--assume-unchanged', 'a.txt');
  writeFiles(o.room, { 'a.txt': 'x', 'stray/file': '', 'build/out': 'warm', '.env': 'kept', '.git/HEAD': 'broken' });
  writeFiles(o.home, { [`records/${fs.readdirSync(join(o.home, 'records'))[0]}.lock`]: '' });
  fs.mkdirSync(join(o.room, 'empty'));
  fs.chmodSync(join(o.room, 'run.sh'), 0o755);
  const untouched = fs.statSync(join(o.room, 'b.txt')).mtimeMs;

  o.gitIn(o.root, 'rm', 'gone.txt');
  const second = o.commitIn(o.root, { 'new.txt': 'new' });
  await o.move(second);
  expect(await o.untracked()).toEqual(['.env', 'build', 'empty', 'stray']);
  expect(['a.txt', 'new.txt', 'build/out', '.env'].map(o.read)).toEqual(['a', 'new', 'warm', 'kept']);
  expect(o.has('gone.txt')).toBe(false);
  expect(fs.statSync(join(o.room, 'run.sh')).mode & 0o100).toBe(0);
  expect(fs.statSync(join(o.room, 'b.txt')).mtimeMs).toBe(untouched);
});

test("the checks' own git sees the commit, the base and the tags, and cannot push", async () => {
  const o = owner({ 'a.txt': 'a' });
  o.gitIn(o.root, 'tag', '--annotate', '--message', 'One', 'v1');
  o.gitIn(o.root, 'remote', 'add', 'origin', 'https://owner:secret@example.invalid/a.git');
  const second = o.commitIn(o.root, { 'b.txt': 'b' });
  await o.move(second, { refs: { 'refs/remotes/origin/main': o.first } });
  expect(o.gitIn(o.room, 'status', '--porcelain')).toBe('');
  expect(o.gitIn(o.room, 'describe')).toMatch(/^v1-1-g/);
  expect(o.gitIn(o.room, 'diff', '--name-only', 'origin/main')).toBe('b.txt');
  expect(o.gitIn(o.room, 'remote', '--verbose')).toMatch(/https:\/\/example.invalid.*\n.*checks-do-not-push \(push\)/);
});

test("a submodule follows the commit: from the owner's copy, or fetched; one that cannot be had is named", async () => {
  const o = owner({ 'a.txt': 'a' });
  const dep = join(o.home, 'dep');
  o.commitIn(dep, { 'dep.h': '1' });
  o.gitIn(o.root, 'submodule', 'add', '../dep', 'vendor/dep');
  await o.move(o.commitIn(o.root, {}));
  expect(o.read('vendor/dep/dep.h')).toBe('1');

  const pointAt = (sha: string) => {
    o.gitIn(o.root, 'update-index', '--cacheinfo', `160000,${sha},vendor/dep`);
    o.gitIn(o.root, 'commit', '--message', 'Move');
    return o.gitIn(o.root, 'rev-parse', 'HEAD');
  };
  const newer = pointAt(o.commitIn(dep, { 'dep.h': '2' }));
  // git refuses a local path for a submodule unless the user has allowed it.
  await expect(o.move(newer)).rejects.toThrow(/submodule vendor\/dep .* cannot be fetched.*not allowed/s);
  fs.appendFileSync(
    join(
      o.home,
      'records',
      fs.readdirSync(join(o.home, 'records')).find((name) => name.startsWith('module-')),
      'config',
    ),
    '[protocol "file"]\nallow = always\n',
  );
  writeFiles(o.room, { 'vendor/dep/stray': '' });
  expect(await o.untracked(await o.move(newer))).toEqual(['vendor/dep/stray']);
  expect(o.read('vendor/dep/dep.h')).toBe('2');
  fs.rmSync(join(o.room, 'vendor/dep/stray'));
  expect(o.gitIn(o.room, 'status', '--porcelain')).toBe('');
});
