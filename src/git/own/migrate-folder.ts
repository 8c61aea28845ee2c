import { existsSync } from 'node:fs';
import { cp, lstat, realpath, rm } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { listIfPresent, readIfPresent, removeTree, renameFirmly, unlessMissing } from '../../os/files.ts';
import { resolveRef } from '../commits.ts';
import { outlastLock } from '../dead-locks.ts';
import { git } from '../git.ts';
import { commonDir, OWNER_FILE, PLACED, writeHead, writeNote } from './git-dir.ts';
import { PREPARATION_FILE } from './preparation.ts';
import { initRepository, refresh } from './repository.ts';
import type { Worktree } from './task-branch.ts';

/**
 * In format version 1 a task's folder was a linked worktree. This gives such a folder a `.git` of its own, and does
 * nothing to any other. Its files, index and open merge stay as they are.
 */
export async function migrateFolder(root: string, { branch, worktree: folder }: Worktree): Promise<void> {
  const records = await recordsFor(root, folder);
  if (records === undefined) return;
  const dotGit = join(folder, '.git');
  if ((await isHalfMade(records)) || !existsSync(join(records, 'index'))) await removeTree(folder);
  else if (existsSync(folder) && !(await unlessMissing(lstat(dotGit)))?.isDirectory()) {
    const env = { GIT_DIR: records, GIT_WORK_TREE: folder };
    await outlastLock(join(records, 'index.lock'));
    await git(
      folder,
      ['-c', 'core.splitIndex=false', '-c', 'core.fsmonitor=false', 'update-index', '--no-split-index'],
      { env },
    );
    const recorded = await resolveRef(root, `refs/heads/${branch}`);
    const own = await git(folder, ['rev-parse', '--verify', '--quiet', 'HEAD'], { env }).catch(() => undefined);
    const at = own ?? recorded ?? (await git(root, ['rev-parse', 'HEAD']));
    const head = recorded ?? at;

    const draft = join(dirname(folder), `.converting-${basename(folder)}`);
    await removeTree(draft);
    await initRepository(draft, head);
    for (const name of ['index', 'MERGE_HEAD', 'MERGE_MSG', 'rebase-merge', PREPARATION_FILE])
      await unlessMissing(
        cp(join(records, name), join(draft, '.git', name), { recursive: true, preserveTimestamps: true }),
      );
    await writeHead(draft, branch, at);
    await writeNote(draft, PLACED, head);
    await writeNote(draft, OWNER_FILE, root);
    await rm(dotGit, { force: true });
    await renameFirmly(join(draft, '.git'), dotGit);
    await removeTree(draft);
    await refresh(root, folder, head);
  }
  await removeTree(records);
}

/** Where the owner's `.git` keeps the folder's HEAD and index. Unlike git, this finds them after either was moved. */
async function recordsFor(root: string, folder: string): Promise<string | undefined> {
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

/** A worktree is locked until all its files are there. */
async function isHalfMade(records: string): Promise<boolean> {
  const reason = (await readIfPresent(join(records, 'locked')))?.trim();
  return reason === 'roadmap-orchestrator is creating it' || reason === 'initializing';
}
