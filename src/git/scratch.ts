import { copyFile, mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { removeTree, unlessMissing } from '../os/files.ts';
import { git } from './git.ts';
import { commonDir } from './worktree.ts';

export function scratchPath(worktrees: string, job: string): string {
  return join(worktrees, `.job-${job}`);
}

/** A throwaway checkout of one commit. It borrows the repository's objects, but has its own refs and no remote. */
export async function makeScratch(
  root: string,
  path: string,
  sha: string,
  base: { name: string; tip: string },
): Promise<void> {
  const [theirs, own] = [await commonDir(root), join(path, '.git')];
  await removeTree(path);
  await mkdir(path, { recursive: true });
  await git(path, ['init', '--quiet', `--object-format=${sha.length === 64 ? 'sha256' : 'sha1'}`]);
  await writeFile(join(own, 'objects', 'info', 'alternates'), `${join(theirs, 'objects')}\n`);
  await unlessMissing(copyFile(join(theirs, 'shallow'), join(own, 'shallow')));

  // The repository itself writes the files, since only it can fetch what a partial clone lacks.
  const whole = ['core.sparseCheckout', 'core.splitIndex', 'core.fsmonitor', 'submodule.recurse'].flatMap((key) => [
    '-c',
    `${key}=false`,
  ]);
  const env = { GIT_DIR: theirs, GIT_WORK_TREE: path, GIT_INDEX_FILE: join(own, 'index') };
  await git(path, [...whole, 'read-tree', '--reset', '-u', sha], { env });

  await writeFile(join(own, 'HEAD'), `${sha}\n`);
  // Agents and checks compare with the base under one of these names.
  const input = ['heads', 'remotes/origin'].map((kind) => `update refs/${kind}/${base.name} ${base.tip}\n`).join('');
  await git(path, ['update-ref', '--stdin'], { input });
}
