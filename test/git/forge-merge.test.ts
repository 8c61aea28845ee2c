import { expect, test } from 'vitest';
import { mergeTrees } from '../../src/git/commits.ts';
import { mergeAsForge } from '../../src/git/merge/forge-merge.ts';
import { project } from '../support/project.ts';
import { writeFiles } from '../support/temp.ts';

test("a forge's merge uses none of the owner's merge drivers", async () => {
  const p = project({ remote: false, files: { '.gitattributes': 'list merge=ours\n', list: '1\n2\n3\n4\n5\n' } });
  p.git('config', 'merge.ours.driver', 'true');
  const [first, last, rival] = ['one\n2\n3\n4\n5\n', '1\n2\n3\n4\nfive\n', 'uno\n2\n3\n4\n5\n'].map((list) => {
    p.git('checkout', '--quiet', '--detach', 'main');
    writeFiles(p.root, { list });
    p.git('commit', '--quiet', '--all', '--message', 'Edit');
    return p.git('rev-parse', 'HEAD');
  });
  expect(p.git('show', `${(await mergeTrees(p.root, first, last)).tree}:list`)).toBe('one\n2\n3\n4\n5');
  expect(p.git('show', `${await mergeAsForge(p.root, first, last)}:list`)).toBe('one\n2\n3\n4\nfive');
  expect(await mergeAsForge(p.root, first, rival)).toBeUndefined();
});

test.each(['true', 'false'])("a forge's merge ignores the owner's merge.directoryRenames=%s", async (setting) => {
  const p = project({ remote: false, files: { 'old/a': 'a\n' } });
  p.git('config', 'merge.directoryRenames', setting);
  const edits = [() => p.git('mv', 'old', 'new'), () => writeFiles(p.root, { 'old/b': 'b\n' })];
  const [renamed, added] = edits.map((edit) => {
    p.git('checkout', '--quiet', '--detach', 'main');
    edit();
    p.git('add', '--all');
    p.git('commit', '--quiet', '--message', 'Edit');
    return p.git('rev-parse', 'HEAD');
  });
  expect(await mergeAsForge(p.root, added, renamed)).toBeUndefined();
});
