import { existsSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { MINUTE } from '../model/time.ts';
import { listIfPresent, readIfPresent, removeTree, renameFirmly } from '../os/files.ts';
import { waitForLock } from '../os/lock.ts';
import { resolveRef } from './commits.ts';
import { git } from './git.ts';
import { dirtyPaths, gitDirOf } from './worktree-status.ts';

/** The reason that a worktree is locked with until its files are all there. */
const HALF_MADE = 'roadmap-orchestrator is creating it';
const TRASH = '.trash-';

export interface Worktree {
  branch: string;
  worktree: string;
}

/** Makes sure that the worktree is whole and registered. A branch that does not exist yet starts at `start`. */
export async function openWorktree(root: string, { branch, worktree }: Worktree, start: string): Promise<void> {
  const records = await recordsOf(root, worktree);
  const lock = records && (await readIfPresent(join(records, 'locked')))?.trim();
  const linked = records !== undefined && existsSync(join(worktree, '.git')) && existsSync(join(records, 'index'));
  if (linked && lock !== HALF_MADE && lock !== 'initializing') return;

  // No agent has run in a half-made worktree. Of any other folder in the way, that is not known.
  if (lock === HALF_MADE || (await listIfPresent(worktree)).length === 0) await removeTree(worktree);
  else await renameFirmly(worktree, `${worktree}.set-aside-${Date.now()}`);
  await mkdir(dirname(worktree), { recursive: true });
  await exclusively(root, async () => {
    if (records) await removeTree(records);
    // `git branch` would also write .git/config, whose lock the owner's tools may hold.
    if (!(await resolveRef(root, `refs/heads/${branch}`)))
      await git(root, ['update-ref', `refs/heads/${branch}`, start, '']);
    await git(root, ['worktree', 'add', '--quiet', '--no-checkout', '--lock', '--reason', HALF_MADE, worktree, branch]);
  });
  // A new worktree inherits the owner's sparse checkout, and checks must see the whole tree.
  await removeTree(join(await gitDirOf(worktree), 'info', 'sparse-checkout'));
  await git(worktree, ['reset', '--hard', '--quiet']);
  await git(root, ['worktree', 'unlock', worktree]);
}

/** Removes a worktree that has no edits, and its branch if that is still at `sha`. */
export async function removeWorktree(root: string, { branch, worktree }: Worktree, sha: string): Promise<void> {
  const folder = dirname(worktree);
  const records = await recordsOf(root, worktree);
  if ((await resolveRef(root, `refs/heads/${branch}`)) !== sha) throw new Error(`${branch} has moved`);
  if (records && existsSync(join(records, 'locked')))
    throw new Error(`${worktree} is locked (git worktree unlock frees it)`);
  if (existsSync(worktree)) {
    if ((await worktreeState(worktree, sha)) !== 'clean') throw new Error(`${worktree} has edits`);
    // Renamed first, so that a removal that is cut short is never taken for the owner's deletions.
    await renameFirmly(worktree, join(folder, `${TRASH}${basename(worktree)}-${Date.now()}`));
  }
  await exclusively(root, async () => records && removeTree(records));
  if ((await checkedOutAt(root, branch)) !== undefined) throw new Error(`${branch} is checked out in another worktree`);
  for (const name of await listIfPresent(folder)) if (name.startsWith(TRASH)) await removeTree(join(folder, name));
  await git(root, ['update-ref', '-d', `refs/heads/${branch}`, sha]);
}

/** `clean` also means that it is at `head`: commits on a detached HEAD would be lost with it. */
export async function worktreeState(
  worktree: string,
  head: string | undefined,
): Promise<'missing' | 'clean' | 'dirty' | 'unknown'> {
  if (!existsSync(worktree)) return 'missing';
  if (!existsSync(join(worktree, '.git'))) return 'unknown';
  try {
    const [dirty, at] = await Promise.all([dirtyPaths(worktree), resolveRef(worktree, 'HEAD')]);
    return dirty.length === 0 && at === head ? 'clean' : 'dirty';
  } catch {
    return 'unknown';
  }
}

/** The worktree that has a branch checked out, if one has. */
export async function checkedOutAt(root: string, branch: string): Promise<string | undefined> {
  return (await git(root, ['for-each-ref', '--format=%(worktreepath)', `refs/heads/${branch}`])) || undefined;
}

/** Forgets worktrees whose `git worktree add` was killed before it wrote their HEAD. They make every fetch fail. */
export async function forgetHalfMade(root: string): Promise<void> {
  await exclusively(root, async () => {
    for (const records of await allRecords(root)) {
      const ours = (await readIfPresent(join(records, 'locked')))?.trim() === HALF_MADE;
      const born =
        (await readIfPresent(join(records, 'HEAD')))?.startsWith('ref:') &&
        (await readIfPresent(join(records, 'commondir')));
      if (ours && !born) await removeTree(records);
    }
  });
}

/** The folder in .git where git keeps a worktree's HEAD and index. */
async function recordsOf(root: string, worktree: string): Promise<string | undefined> {
  for (const records of await allRecords(root)) {
    const link = (await readIfPresent(join(records, 'gitdir')))?.trim();
    if (link && resolve(records, link) === resolve(worktree, '.git')) return records;
  }
  return undefined;
}

async function allRecords(root: string): Promise<string[]> {
  const folder = join(await commonDir(root), 'worktrees');
  return (await listIfPresent(folder)).map((name) => join(folder, name));
}

export async function commonDir(root: string): Promise<string> {
  return resolve(root, await git(root, ['rev-parse', '--git-common-dir']));
}

/** git fails on a worktree record that another git is halfway through writing. */
async function exclusively<T>(root: string, action: () => Promise<T>): Promise<T> {
  const folder = join(await commonDir(root), 'orchestrator-worktrees-lock');
  const release = await waitForLock(folder, { purpose: 'registering a worktree' }, AbortSignal.timeout(2 * MINUTE));
  if (!release) throw new Error('another process has been registering a worktree for two minutes');
  try {
    return await action();
  } finally {
    await release();
  }
}
