import type { Files } from '../../model/task.ts';
import { commitTree } from '../commits.ts';
import { DIFF_TREE, git, gitList } from '../git.ts';
import { editTree, treeWith } from '../tree-files.ts';

export interface Mix {
  /** Paths that are as the other commit has them, which may be not at all. */
  reverted: string[];
  /** Files that get these contents. */
  replaced?: Files;
}

/** A commit on top of `head` with some of its files as they are in `other`. No ref names it. */
export async function mixedCommit(dir: string, head: string, other: string, mix: Mix): Promise<string> {
  const wanted = new Set(mix.reverted);
  const fields = await gitList(dir, [...DIFF_TREE, '--raw', '--no-renames', '-z', head, other]);
  const entries = fields.flatMap((path, at) => {
    const [, mode, , blob] = fields[at - 1]?.split(' ') ?? [];
    return at % 2 === 1 && wanted.has(path) ? `${mode} ${blob}\t${path}\0` : [];
  });
  const tree = await editTree(dir, head, async (env) => {
    if (entries.length > 0) await git(dir, ['update-index', '-z', '--index-info'], { env, input: entries.join('') });
  });
  return commitTree(dir, mix.replaced?.size ? await treeWith(dir, tree, mix.replaced) : tree, [head], 'Mixed');
}
