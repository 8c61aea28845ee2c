import { mkdtemp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Files } from '../../model/task.ts';
import { removeTree } from '../../os/files.ts';
import { commitTree } from '../commits.ts';
import { DIFF_TREE, git, gitList } from '../git.ts';
import { treeWith } from '../tree-files.ts';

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
  const folder = await mkdtemp(join(tmpdir(), 'orchestrator-index-'));
  const env = { GIT_INDEX_FILE: join(folder, 'index') };
  try {
    await git(dir, ['read-tree', head], { env });
    if (entries.length > 0) await git(dir, ['update-index', '-z', '--index-info'], { env, input: entries.join('') });
    const tree = await git(dir, ['write-tree'], { env });
    return await commitTree(dir, mix.replaced?.size ? await treeWith(dir, tree, mix.replaced) : tree, [head], 'Mixed');
  } finally {
    await removeTree(folder);
  }
}
