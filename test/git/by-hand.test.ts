import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { stageResolved } from '../../src/git/own/by-hand.ts';
import { opened } from './support.ts';

test('a conflict that was resolved and not staged can be handed back, once its markers are gone', async () => {
  const { p, dir, git, commit } = await opened({ 'a.txt': 'base\n' });
  const write = (text: string) => writeFileSync(join(dir, 'a.txt'), text);
  const identity = ['-c', 'user.name=Owner', '-c', 'user.email=owner@example.com'];
  git('checkout', '-qb', 'other');
  write('theirs\n');
  git(...identity, 'commit', '-qam', 'Theirs');
  git('checkout', '-q', '-');
  write('ours\n');
  git(...identity, 'commit', '-qam', 'Ours');
  expect(() => git(...identity, 'merge', 'other')).toThrow(/merge/);

  expect(await stageResolved(p.root, dir)).toEqual(['a.txt']);
  expect(git('ls-files', '--unmerged')).toContain('a.txt');
  write('both\n');
  expect(await stageResolved(p.root, dir)).toEqual([]);
  expect(p.git('show', `${await commit()}:a.txt`)).toBe('both');
});
