import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { patchDifferences } from '../../src/git/own-patch.ts';
import { isolatedEnv } from '../support/project.ts';
import { tempDir, writeFiles } from '../support/temp.ts';

test('a patch is the same wherever its lines have moved, and differs where the base had some of them', async () => {
  const home = tempDir();
  const [root, env] = [join(home, 'repo'), isolatedEnv(home)];
  const git = (...args: string[]) => execFileSync('git', args, { cwd: root, env, encoding: 'utf8' }).trim();
  const commit = (files: Record<string, string>) => {
    writeFiles(root, files);
    git('add', '.');
    git('commit', '--message', 'Edit');
    return git('rev-parse', 'HEAD');
  };
  writeFiles(root, { '.gitattributes': '* -diff\n' });
  git('init');
  const before = {
    from: commit({ 'a b.txt': 'a\nb\n', version: '1\nx\n' }),
    to: commit({ 'a b.txt': 'a\nb\nmine\n', version: '2\nx\nmine\n', empty: '' }),
  };
  const after = {
    from: commit({ 'a b.txt': 'theirs\na\nc\n', version: '2\nx\n' }),
    to: commit({ 'a b.txt': 'theirs\na\nc\nmine\n', version: '2\nx\nmine\n' }),
  };
  const differences = (other: typeof before) => patchDifferences(root, before, other, join(home, 'patch'));
  expect(await differences(after)).toEqual(['empty', 'version']);
  expect(await differences({ from: after.to, to: after.to })).toEqual(['a b.txt', 'empty', 'version']);
});
