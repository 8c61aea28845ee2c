import { existsSync, readFileSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { commitWork, fastForward } from '../../src/git/own/commit-work.ts';
import { git } from '../../src/git/git.ts';
import { writeNote } from '../../src/git/own/git-dir.ts';
import { MOVING } from '../../src/git/own/move-files.ts';
import { fetchBranches } from '../../src/git/remote.ts';
import { openWorktree, worktreeState } from '../../src/git/worktree.ts';
import { project } from '../support/project.ts';
import { writeFiles } from '../support/temp.ts';

async function withWorktree() {
  const p = project({ files: { 'a.txt': 'a', 'b.txt': 'b', 'c.txt': 'c' } });
  const place = { branch: 'orchestrator/T1', worktree: p.worktree('T1') };
  const start = p.git('rev-parse', 'HEAD');
  await openWorktree(p.root, place, start, { name: 'main', tip: start });
  const leaveLock = (path: string) => {
    const lock = join(p.root, '.git', path);
    writeFileSync(lock, '');
    utimesSync(lock, new Date(0), new Date(0));
    return lock;
  };
  const fetch = () =>
    fetchBranches({ root: p.root, remote: { name: 'origin', url: String(p.remote) } }, ['main'], { withHead: true });
  return { p, place, start, leaveLock, fetch };
}

test("the locks that a killed git left on a task's worktree, its branch and a fetched branch are cleared", async () => {
  const { p, place, start, leaveLock, fetch } = await withWorktree();
  await fetch();
  const paths = ['refs/heads/orchestrator/T1', 'refs/remotes/origin/main', 'refs/orchestrator/remote/HEAD'];
  for (const name of ['index', 'refs/heads/orchestrator/T1']) paths.push(`../../repo.worktrees/T1/.git/${name}`);
  const locks = paths.map((path) => leaveLock(`${path}.lock`));
  writeFiles(place.worktree, { 'new.txt': 'new' });
  expect((await commitWork(p.root, place, { name: 'main', tip: start }, 'Work')).head).not.toBe(start);

  const pushed = p.push({ 'theirs.txt': 'theirs' });
  await fetch();
  expect(p.git('rev-parse', 'origin/main')).toBe(pushed);
  expect(locks.filter((lock) => existsSync(lock))).toEqual([]);
});

test("a lock on the owner's own index, branch or worktree stays, however old", async () => {
  const { p, start, leaveLock } = await withWorktree();
  p.git('worktree', 'add', '--quiet', join(p.home, 'mine'));
  const locks = ['index.lock', 'refs/heads/main.lock', 'worktrees/mine/index.lock'].map(leaveLock);
  await expect(git(p.root, ['add', '.'])).rejects.toThrow('index.lock');
  await expect(git(p.root, ['update-ref', '-d', 'refs/heads/main', start])).rejects.toThrow('main.lock');
  await expect(git(join(p.home, 'mine'), ['add', '.'])).rejects.toThrow('index.lock');
  expect(locks.filter((lock) => existsSync(lock))).toEqual(locks);
});

test("a killed write of a folder's branch, ours or git's, leaves no branch that would keep the folder", async () => {
  const { p, place, start } = await withWorktree();
  const commit = p.git('commit-tree', 'HEAD^{tree}', '-p', start, '-m', 'Never recorded');
  for (const name of ['orchestrator/T1.123.lock', 'main.lock'])
    await writeNote(place.worktree, `refs/heads/${name}`, commit);
  expect(await worktreeState(p.root, place.worktree, start)).toBe('clean');
});

test("an update that was killed among its files is made good by the next, and nobody's edit is lost to that", async () => {
  const { p, place, start, fetch } = await withWorktree();
  const first = p.push({ 'a.txt': 'a2', 'b.txt': 'b2', 'c.txt': 'c2', 'd.txt': 'd2', 'e.txt': 'e2' });
  const second = p.push({ 'a.txt': 'a3' });
  await fetch();
  await writeNote(place.worktree, MOVING, `${start} ${first}`);
  writeFiles(place.worktree, { 'a.txt': 'a2', 'd.txt': 'd2', 'e.txt': '', 'c.txt': "the owner's" });
  rmSync(join(place.worktree, 'b.txt'));

  await expect(fastForward(p.root, place, second)).rejects.toThrow('c.txt');
  expect(readFileSync(join(place.worktree, 'c.txt'), 'utf8')).toBe("the owner's");
  p.gitIn(place.worktree, 'restore', 'c.txt');
  await fastForward(p.root, place, second);
  expect(await worktreeState(p.root, place.worktree, second)).toBe('clean');
});
