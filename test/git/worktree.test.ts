import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { commitWork } from '../../src/git/own/commit-work.ts';
import { makeScratch } from '../../src/git/scratch.ts';
import { recordPreparation } from '../../src/git/own/preparation.ts';
import { HALF_MADE, openWorktree, removeWorktree, worktreeState } from '../../src/git/worktree.ts';
import { migrateFolder } from '../../src/git/own/migrate-folder.ts';
import { project } from '../support/project.ts';
import { writeFiles } from '../support/temp.ts';
import { opened } from './support.ts';

test('a folder whose making was cut short is made again, and commits no deletion', async () => {
  const { dir, open, commit, changed } = await opened();
  writeFiles(dir, { [`.git/${HALF_MADE}`]: '' });
  rmSync(join(dir, 'check.mjs'));
  await open();
  writeFiles(dir, { 'new.txt': 'new' });
  expect(changed(await commit())).toBe('A\tnew.txt');
});

test('a making that was cut short before its first note leaves nothing behind', async () => {
  const { dir, open } = await opened();
  rmSync(dir, { recursive: true });
  mkdirSync(join(dirname(dir), `.making-${basename(dir)}`, '.git'), { recursive: true });
  await open();
  expect(readdirSync(dirname(dir))).toEqual([basename(dir)]);
});

test("a linked worktree of format version 1 becomes a repository, with its edits, also after the owner's has moved", async () => {
  const p = project({ remote: false, files: { 'a.txt': 'a' } });
  const [root, tip] = [join(p.home, 'moved'), p.git('rev-parse', 'HEAD')];
  const tree = { branch: 'orchestrator/T1', worktree: p.worktree('T1') };
  p.git('config', 'core.splitIndex', 'true');
  p.git('worktree', 'add', '-b', tree.branch, tree.worktree);
  writeFiles(p.root, { '.git/worktrees/T1/orchestrator-furnishings.json': '{"untracked":[".env"],"ignored":[]}' });
  writeFiles(tree.worktree, { '.env': 'SECRET=1' });
  renameSync(p.root, root);
  writeFiles(tree.worktree, { 'a.txt': 'edited', 'b.txt': 'b' });
  await openWorktree(root, tree, tip, { name: 'main', tip });
  expect(p.gitIn(tree.worktree, 'status', '--porcelain')).toBe('M a.txt\n?? .env\n?? b.txt');
  const { head } = await commitWork(root, tree, { name: 'main', tip }, 'Work');
  expect(p.gitIn(root, 'diff', '--name-only', tip, head)).toBe('a.txt\nb.txt');
  expect(p.gitIn(root, 'worktree', 'list').split('\n')).toHaveLength(1);
});

test("a finished task's linked worktree is judged and removed like any folder, once it is migrated", async () => {
  const p = project({ remote: false });
  const [tip, tree] = [p.git('rev-parse', 'HEAD'), { branch: 'orchestrator/T1', worktree: p.worktree('T1') }];
  p.git('worktree', 'add', '-b', tree.branch, tree.worktree);
  writeFiles(p.root, { '.git/worktrees/T1/orchestrator-furnishings.json': '{"untracked":[".env"],"ignored":[]}' });
  writeFiles(tree.worktree, { '.env': 'SECRET=1' });
  await migrateFolder(p.root, tree);
  expect(await worktreeState(p.root, tree.worktree, tip)).toBe('clean');
  await removeWorktree(p.root, tree, tip);
  expect([existsSync(tree.worktree), p.git('branch', '--list', tree.branch)]).toEqual([false, '']);
});

test('a folder in the way that is no worktree is set aside, not deleted', async () => {
  const p = project({ remote: false });
  writeFiles(p.worktree('T1'), { 'mine.txt': 'mine' });
  const tip = p.git('rev-parse', 'HEAD');
  await openWorktree(p.root, { branch: 'orchestrator/T1', worktree: p.worktree('T1') }, tip, { name: 'main', tip });
  const aside = readdirSync(p.worktree('')).find((name) => name.includes('set-aside'));
  expect(readFileSync(join(p.worktree(aside), 'mine.txt'), 'utf8')).toBe('mine');
});

test("a worktree and a scratch checkout are whole, also when the owner's clone is sparse, shallow and partial", async () => {
  const p = project({ files: { 'src/a.js': '', 'tests/a.js': 'a test' } });
  p.gitIn(p.remote, 'config', 'uploadpack.allowFilter', 'true');
  const [tip, clone] = [p.push({ 'tests/b.js': 'another' }), join(p.home, 'thin')];
  p.gitIn(p.home, 'clone', '--depth=1', '--filter=blob:none', '--sparse', pathToFileURL(p.remote).href, clone);
  const [scratch, worktree] = [join(p.home, 'scratch'), join(p.home, 'worktree')];
  await makeScratch(clone, scratch, tip, { name: 'main', tip });
  await openWorktree(clone, { branch: 'orchestrator/T1', worktree }, tip, { name: 'main', tip });
  for (const dir of [scratch, worktree]) {
    expect(readFileSync(join(dir, 'tests/b.js'), 'utf8')).toBe('another');
    expect([await worktreeState(clone, dir, tip), p.gitIn(dir, 'log', '--format=%H', 'origin/main')]).toEqual([
      'clean',
      tip,
    ]);
  }
  expect(existsSync(join(clone, 'tests'))).toBe(false);

  writeFiles(worktree, { 'tests/b.js': 'edited' });
  p.gitIn(worktree, 'commit', '--all', '--message', 'Edit');
  const { head } = await commitWork(clone, { branch: 'orchestrator/T1', worktree }, { name: 'main', tip }, 'Work');
  expect(p.gitIn(clone, 'show', `${head}:tests/b.js`)).toBe('edited');
});

test('nothing is committed from the middle of a merge', async () => {
  const { p, dir, git, commit } = await opened({ 'a.txt': 'old\n' });
  writeFiles(p.root, { 'a.txt': 'theirs\n' });
  p.git('commit', '--all', '--message', 'Theirs');
  writeFiles(dir, { 'a.txt': 'ours\n' });
  const ours = await commit();
  expect(() => git('pull', '--no-rebase', 'origin', 'main')).toThrow();
  await expect(commit()).rejects.toThrow('unmerged paths: a.txt');
  expect(git('rev-parse', 'HEAD')).toBe(ours);
});

test("an agent's own branch and amended history end up on top of what has been pushed", async () => {
  const { p, tree, dir, git, commit, changed } = await opened();
  git('switch', '--create', 'feature');
  writeFiles(dir, { 'a.txt': 'a' });
  const first = await commit();
  expect(git('branch', '--show-current')).toBe(tree.branch);
  p.git('update-ref', `refs/remotes/origin/${tree.branch}`, first);
  writeFiles(dir, { 'a.txt': 'amended' });
  git('commit', '--all', '--amend', '--message', 'Amended');
  const second = await commit();
  expect(git('rev-parse', `${second}^`)).toBe(first);
  expect(changed(second)).toBe('A\ta.txt');
});

test('a copied file is in no commit, even if the agent commits it', async () => {
  const { p, start, dir, git, commit } = await opened();
  writeFiles(dir, { '.env': 'SECRET=1', 'a.txt': 'a' });
  await recordPreparation(dir, { untracked: ['.env'], ignored: [] });
  git('add', '--all');
  git('commit', '--message', 'All of it');
  const head = await commit();
  expect(git('log', '--format=', '--name-only', `${start}..${head}`)).toBe('a.txt');
  expect(await worktreeState(p.root, dir, head)).toBe('clean');
});

test('a folder that the worktree links to survives its removal', async () => {
  const { p, tree, start, dir } = await opened({ '.gitignore': 'linked\n' });
  const outside = join(p.home, 'outside');
  writeFiles(outside, { 'precious.txt': 'kept' });
  symlinkSync(outside, join(dir, 'linked'), 'junction');
  await removeWorktree(p.root, tree, start);
  expect(readdirSync(p.worktree(''))).toEqual([]);
  expect(p.git('branch', '--list', 'orchestrator/*')).toBe('');
  expect(readdirSync(outside)).toEqual(['precious.txt']);
});

test('removal looks again, and refuses what has changed since the plan', async () => {
  const { p, tree, start, dir, git, commit } = await opened();
  mkdirSync(join(dir, 'notes'));
  writeFiles(dir, { 'notes/idea.txt': 'an idea' });
  await expect(removeWorktree(p.root, tree, start)).rejects.toThrow('has edits');
  git('add', '--all');
  git('commit', '--message', 'Later');
  await expect(removeWorktree(p.root, tree, start)).rejects.toThrow('has edits');
  await commit();
  await expect(removeWorktree(p.root, tree, start)).rejects.toThrow('has moved');
  expect(existsSync(join(dir, 'notes/idea.txt'))).toBe(true);
});

test.each([
  ['amends', ['commit', '--all', '--amend', '--message', 'Amended']],
  ['resets', ['reset', '--soft', 'HEAD^']],
])('a commit that was never pushed is not put back under an agent that %s it away', async (_how, command) => {
  const { p, tree, dir, git, commit, changed } = await opened();
  writeFiles(dir, { 'pushed.txt': 'a' });
  const pushed = await commit();
  p.git('update-ref', `refs/remotes/origin/${tree.branch}`, pushed);
  writeFiles(dir, { 'a.txt': 'a mistake' });
  await commit();
  writeFiles(dir, { 'a.txt': 'mended' });
  git(...command);
  const head = await commit();
  expect(p.git('rev-parse', `${tree.branch}^@`)).toBe(pushed);
  expect(changed(head)).toBe('A\ta.txt\nA\tpushed.txt');
  expect(p.git('show', `${head}:a.txt`)).toBe('mended');
});
