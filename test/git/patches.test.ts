import { expect, test } from 'vitest';
import { matcher } from '../../src/model/path-kinds.ts';
import { changeCard } from '../../src/web/pages/task/approval.ts';
import { differenceOf, patchOf } from '../../src/git/patches.ts';
import type { Site } from '../../src/web/site.ts';
import { project } from '../support/project.ts';
import { writeFiles } from '../support/temp.ts';

const isGuarded = matcher(['zz/**']);

function repository() {
  const p = project({ remote: false, files: { '.gitattributes': 'zz/* -diff\n' } });
  const commit = (files: Record<string, string>) => {
    writeFiles(p.root, files);
    p.git('add', '--all');
    p.git('commit', '--message', 'Edit');
    return p.git('rev-parse', 'HEAD');
  };
  const card = async (sha: string) => {
    const patch = await patchOf(p.root, `${sha}^..${sha}`, isGuarded);
    return String(
      await changeCard({ name: 'repo' } as Site, { task: 'T1', sha, head: sha, patch, awaitsApproval: true }),
    );
  };
  return { ...p, commit, card };
}

test('protected edits come first however long the diff, and Approve only after all of them', async () => {
  const { commit, card } = repository();
  const long = await card(
    commit({ 'a.lock': 'a long line\n'.repeat(50_000), 'b.txt': 'small\n', 'zz/ci.yml': 'run: hid\0den\n' }),
  );
  expect(long).toMatch(/zz\/ci\.yml[^]*\+run: hid&lt;U\+0000&gt;den[^]*Approve [^]*a\.lock[^]*too long[^]*\+small/);

  for (const text of ['a long line\n'.repeat(100_000), 'x'.repeat(60_000)]) {
    const unshown = await card(commit({ 'zz/big.yml': text }));
    expect(unshown).toContain('cannot show all that needs approval');
    expect(unshown).not.toContain('<button');
  }
});

test('the difference between two heads leaves out what only the base did', async () => {
  const { root, git, commit } = repository();
  git('switch', '--create', 'task');
  const from = commit({ 'own.txt': 'one\n', 'dropped.txt': 'one\n' });
  git('switch', 'main');
  const base = commit({ 'base.txt': 'one\n' });
  git('switch', 'task');
  git('merge', 'main');
  git('rm', 'dropped.txt');
  const to = commit({ 'zz/ci.yml': 'new\n' });
  const { files } = await differenceOf(root, { base, from, to }, isGuarded);
  expect(files.map(({ name }) => name)).toEqual(['zz/ci.yml', 'dropped.txt']);
  expect(await differenceOf(root, { base, from: '1'.repeat(40), to }, isGuarded)).toBeUndefined();
});
