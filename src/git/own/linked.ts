import { lstat, realpath } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { listIfPresent, readIfPresent, unlessMissing } from '../../os/files.ts';
import { commonDir } from './git-dir.ts';

// The first release gave each task a linked worktree. One is converted when a job next opens it.

/** Where the owner's `.git` keeps the HEAD and the index of a folder that is still a linked worktree. */
export async function linkedRecords(root: string, folder: string): Promise<string | undefined> {
  return (await unlessMissing(lstat(join(folder, '.git'))))?.isFile() ? recordsFor(root, folder) : undefined;
}

/** Also finds them after the owner's checkout or the worktrees folder was moved or copied, which git does not. */
export async function recordsFor(root: string, folder: string): Promise<string | undefined> {
  const all = join(await commonDir(root), 'worktrees');
  for (const name of await listIfPresent(all)) {
    const link = (await readIfPresent(join(all, name, 'gitdir')))?.trim();
    const was = link === undefined ? '' : dirname(resolve(all, name, link));
    if (basename(was) !== basename(folder)) continue;
    if (dirname(was).endsWith('.worktrees') || dirname(was) === (await unlessMissing(realpath(dirname(folder)))))
      return join(all, name);
  }
  return undefined;
}

/** The release locked a worktree until all its files were there, and git does the same. */
export async function isHalfMade(records: string): Promise<boolean> {
  const reason = (await readIfPresent(join(records, 'locked')))?.trim();
  return reason === 'roadmap-orchestrator is creating it' || reason === 'initializing';
}
