import { expect, test } from 'vitest';
import { revertedAmong } from '../../src/git/commits.ts';
import { project } from '../support/project.ts';
import { writeFiles } from '../support/temp.ts';

test('a commit is reverted until its revert is, and one that git lacks is no error', async () => {
  const { root, git } = project({ remote: false });
  const commits = ['a', 'b', 'c'].map((name) => {
    writeFiles(root, { [name]: name });
    git('add', '--all');
    git('commit', '--message', `Add ${name}`);
    return git('rev-parse', 'HEAD');
  });
  const reverted = (among = commits) => revertedAmong(root, among, git('rev-parse', 'HEAD'));
  expect(await reverted()).toEqual([]);
  git('revert', '--no-edit', commits[0]);
  git('revert', '--no-edit', '--reference', commits[2]);
  expect(await reverted(['1'.repeat(40), ...commits])).toEqual([commits[0], commits[2]]);
  git('revert', '--no-edit', 'HEAD~1');
  expect(await reverted()).toEqual([commits[2]]);
});
