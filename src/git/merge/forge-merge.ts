import { gitFailure, tryGit } from '../git.ts';
import { commonDir } from '../own/git-dir.ts';

const AS_SHIPPED = [
  'core.attributesFile=/dev/null',
  'merge.default=text',
  'merge.renormalize=false',
  'merge.renames=true',
  'merge.renameLimit=7000',
  'merge.directoryRenames=conflict',
];

/** The tree that a forge makes of two commits, or nothing on a conflict. It has none of the owner's merge drivers. */
export async function mergeAsForge(root: string, head: string, onto: string): Promise<string | undefined> {
  const gitDir = await commonDir(root);
  const args = ['merge-tree', '--write-tree', '--no-messages', onto, head];
  // Git reads `.gitattributes` from the work tree, so it is given one that has none.
  const env = { GIT_DIR: gitDir, GIT_WORK_TREE: gitDir };
  const result = await tryGit(gitDir, [...AS_SHIPPED.flatMap((setting) => ['-c', setting]), ...args], { env });
  if (result.stdout === '') throw gitFailure(args, result);
  return result.code === 0 ? result.stdout.trim() : undefined;
}
