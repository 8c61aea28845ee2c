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
