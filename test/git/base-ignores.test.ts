import { expect, test } from 'vitest';
import { keepBaseIgnores } from '../../src/git/own/base-ignores.ts';
import { writeFiles } from '../support/temp.ts';
import { opened } from './support.ts';

test("what the base ignores stays out of our commit and the agent's, unless it is added by force", async () => {
  const { p, dir, start, git, commit, changed } = await opened({
    '.gitignore': '\uFEFF*.log\r\n# a comment\r\n/out/\r\n',
    'app [1]/.gitignore': '!keep.log\ncache/\n/local.json\n',
  });
  await keepBaseIgnores(p.root, dir, start);
  const ignored = ['a.log', 'out/a', 'app [1]/b.log', 'app [1]/deep/cache/a', 'app [1]/local.json'];
  const wanted = ['app [1]/deep/local.json', 'app [1]/keep.log', 'cache/a', 'forced.log', 'src/out/a'];
  writeFiles(
    dir,
    Object.fromEntries([...ignored, ...wanted, '.gitignore', 'app [1]/.gitignore'].map((path) => [path, ''])),
  );
  git('add', '--all');
  git('add', '--force', 'forced.log');
  expect(changed(await commit()).match(/(?<=^A\t).*/gm)).toEqual(wanted);
});
