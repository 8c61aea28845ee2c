import { resolve } from 'node:path';
import { git, tryGit } from '../../git/git.ts';
import type { Checkout } from '../../git/remote.ts';
import { withTempFolder } from '../../os/files.ts';
import type { Facts } from './reads.ts';

/** Gitea says the same of a conflict as of a pull request that it is still looking at. Git tells them apart. */
export async function withConflict({ root }: Checkout, pull: Facts, baseSha: string): Promise<Facts> {
  if (pull.state !== 'open' || pull.mergeable !== 'unknown') return pull;
  const objects = resolve(root, await git(root, ['rev-parse', '--git-path', 'objects']));
  // The trial merge writes objects, and a look must leave the repository as it is.
  return withTempFolder('merge', async (scratch) => {
    const env = { GIT_OBJECT_DIRECTORY: scratch, GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(objects) };
    const { code, stdout } = await tryGit(root, ['merge-tree', '--write-tree', baseSha, pull.head], { env });
    // A commit that has not been fetched yet exits with 1 too, but prints no tree.
    return code === 1 && stdout !== '' ? { ...pull, mergeable: 'conflict' } : pull;
  });
}
