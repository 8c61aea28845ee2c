import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { commitWork } from '../../src/git/own/commit-work.ts';
import { parkedIn } from '../../src/git/own/parked.ts';
import { authorsCommits } from '../../src/git/own/seal.ts';
import { ownMessage } from '../../src/model/message/branch.ts';
import { writeFiles } from '../support/temp.ts';
import { opened } from './support.ts';

const SIGN_OFF = 'Signed-off-by: Owner <owner@example.invalid>';
const wording = {
  task: { id: 'T1', title: 'Fix the parser' },
  conventional: true,
  signOff: SIGN_OFF,
  mask: (text: string) => text.replaceAll('hunter2', '***'),
};

beforeEach(() => void vi.stubEnv('GIT_COMMITTER_EMAIL', 'owner@example.invalid'));
afterEach(() => void vi.unstubAllEnvs());

test("an agent's commits are reworded in place, and its words outlive a history that cannot be kept", async () => {
  const { p, tree, start, dir, git } = await opened();
  const commit = async () =>
    (await commitWork(p.root, tree, { name: 'main', tip: start }, ownMessage(wording, 'T1: Work'), wording)).head;
  git('switch', '--create', 'side');
  writeFiles(dir, { 'a.txt': 'a' });
  git('add', '--all');
  git('commit', '--author', 'A <a@example.invalid>', '--date', '@1000000000 +0200', '-m', 'Guard it.\n\nUse hunter2');
  git('switch', tree.branch);
  git('merge', 'side');
  writeFiles(dir, { 'b.txt': 'b' });
  const head = await commit();
  const guarded = `fix: guard it\n\nUse ***\n\n${SIGN_OFF}`;
  expect(p.git('log', '-1', '--date=raw', '--format=%an %ad %B', `${head}^`)).toBe(`A 1000000000 +0200 ${guarded}`);
  expect(await authorsCommits(p.root, head, [start])).toEqual([guarded]);
  expect(await parkedIn(p.root, dir, head)).toEqual([]);
  expect(git('status', '--porcelain')).toBe('');

  git('reset', '--soft', start);
  writeFiles(dir, { 'c.txt': 'c' });
  git('add', '--all');
  git('commit', '-m', 'feat!: all of it\n\nBREAKING CHANGE: yes');
  expect(await authorsCommits(p.root, await commit(), [head])).toEqual([
    `feat!: all of it\n\nBREAKING CHANGE: yes\n\n${SIGN_OFF}`,
  ]);
});

test("a pushed commit keeps its author's sign-off and nobody else's word, and a copied trailer loses no words", async () => {
  const { p, tree, start, dir, git } = await opened();
  const own = 'Signed-off-by: A <a@example.invalid>';
  const forged = 'Signed-off-by: B <b@example.invalid>\nReviewed-by: B <b@example.invalid>';
  writeFiles(dir, { 'a.txt': 'a' });
  git('add', '--all');
  const written = `feature: it\n\nAsk @b.\n\nOrchestrator-Task: T1\n${own}\n${forged}`;
  git('commit', '--author', 'A <a@example.invalid>', '-m', written);
  const { head } = await commitWork(p.root, tree, { name: 'main', tip: start }, 'unused', wording);
  const pushed = `feat: it\n\nAsk @\u2060b.\n\nOrchestrator-Task: T1\n${own}\n${SIGN_OFF}`;
  expect(p.git('log', '-1', '--format=%B', head)).toBe(pushed);
  expect(await authorsCommits(p.root, head, [start])).toEqual([
    `feat: it\n\nAsk @\u2060b.\n\nOrchestrator-Task: T1\n${own}\n${SIGN_OFF}`,
  ]);
});
