import { existsSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { isHeldOpen, listIfPresent, removeTree, renameFirmly } from '../os/files.ts';
import { resolveRef } from './commits.ts';
import { outlastLock } from './dead-locks.ts';
import { git } from './git.ts';
import { stagedIn } from './own/files.ts';
import { isOwnRepository, PLACED, readHead, readNote, removeNote, writeHead, writeNote } from './own/git-dir.ts';
import { migrateFolder } from './own/migrate-folder.ts';
import { undoHalfMove } from './own/move-files.ts';
import { packLooseObjects } from './own/objects.ts';
import { parkedIn } from './own/parked.ts';
import { workIn } from './own/preparation.ts';
import { checkOut, hasEdits, placedSubmodules, refresh } from './own/repository.ts';
import type { Base } from './own/settings.ts';
import {
  branchIn,
  isHalfRebased,
  recordOf,
  refusePersonsRebase,
  settleAt,
  settleUpdate,
  type Worktree,
} from './own/task-branch.ts';
import { keepWhatWasWritten } from './own/by-hand.ts';

/** There until the folder's files all are. */
export const HALF_MADE = 'orchestrator-half-made';
const TRASH = '.trash-';

/**
 * Makes sure that a task's folder is a whole repository of its own, which knows the base as it is now. A branch that
 * does not exist yet starts at `start`. Returns the commit that the branch is at.
 */
export async function openWorktree(root: string, place: Worktree, start: string, base: Base): Promise<string> {
  const { branch, worktree: folder } = place;
  await migrateFolder(root, place);
  const whole = (await isOwnRepository(folder)) && (await readNote(folder, HALF_MADE)) === undefined;
  if (whole) await settleUpdate(root, place);
  const placed = whole ? await readNote(folder, PLACED) : undefined;
  const recorded = await recordOf(root, branch);
  const head = recorded ?? (placed && (await resolveRef(root, placed))) ?? start;
  // `git branch` would also write .git/config, whose lock the owner's tools may hold.
  if (recorded === undefined) await git(root, ['update-ref', `refs/heads/${branch}`, head, '']);
  if (placed === undefined) {
    await makeWorktree(root, place, head, base);
    return head;
  }

  const { commit: at } = await readHead(folder);
  for (const name of ['index', 'HEAD', `refs/heads/${branch}`]) await outlastLock(join(folder, '.git', `${name}.lock`));
  await undoHalfMove(root, folder, at);
  await refresh(root, folder, head, base);
  // The branch has been moved in the owner's repository. If the folder has commits too, the next commit joins them.
  if (head !== placed && at === placed) {
    await refusePersonsRebase(folder);
    await settleAt(root, place, { from: at, to: head, was: head });
  }
  return head;
}

async function makeWorktree(
  root: string,
  { branch, worktree: folder }: Worktree,
  head: string,
  base: Base,
): Promise<void> {
  // It is begun, and taken apart, under another name, so that no kill leaves it half made without that note.
  const draft = join(dirname(folder), `.making-${basename(folder)}`);
  await removeTree(draft);
  // No agent has run in a half-made folder. Of any other that is in the way, that is not known.
  if ((await readNote(folder, HALF_MADE)) !== undefined)
    await renameFirmly(folder, draft).then(() => removeTree(draft));
  else if ((await listIfPresent(folder)).length === 0) await removeTree(folder);
  else await renameFirmly(folder, `${folder}.set-aside-${Date.now()}`);
  await mkdir(draft, { recursive: true });
  await writeNote(draft, HALF_MADE, '');
  await renameFirmly(draft, folder);
  await packLooseObjects(root);
  await checkOut(root, folder, head, base);
  await writeHead(folder, branch, head);
  await removeNote(folder, HALF_MADE);
}

/** Removes a task's folder if it has no edits, and its branch if that is still at `sha`. Returns where a person's ignored files went. */
export async function removeWorktree(
  root: string,
  { branch, worktree }: Worktree,
  sha: string,
): Promise<string | undefined> {
  const folder = dirname(worktree);
  let kept: string | undefined;
  const found = await branchIn(root, branch);
  if (found.sha !== sha) throw new Error(`${branch} has moved`);
  if (existsSync(worktree)) {
    if ((await worktreeState(root, worktree, sha)) !== 'clean') throw new Error(`${worktree} has edits`);
    kept = await keepWhatWasWritten(root, worktree);
    await moveToTrash(worktree);
  }
  if (found.checkout) throw new Error(`${branch} is checked out in another worktree`);
  for (const name of (await listIfPresent(folder)).filter((one) => one.startsWith(TRASH))) {
    await removeTree(join(folder, name)).catch((error: unknown) => {
      // Another task's is tried again for that task.
      if (name.replace(/-\d+$/, '') === TRASH + basename(worktree)) throw error;
    });
  }
  await git(root, ['update-ref', '-d', `refs/heads/${branch}`, sha]);
  return kept;
}

/** So that a removal that is cut short is never taken for the owner's deletions. */
async function moveToTrash(worktree: string): Promise<void> {
  const trash = join(dirname(worktree), `${TRASH}${basename(worktree)}-${Date.now()}`);
  // Few attempts: a later tick tries again, and this one has other tasks to serve.
  await renameFirmly(worktree, trash, 5).catch((error: unknown) => {
    if (!isHeldOpen(error)) throw error;
    throw new Error(`a program has ${worktree} open, such as a terminal or an editor. Close it`);
  });
}

/** `clean` also means that it is at `head`: any other commit, stash or branch would be lost with it. Writes nothing. */
export async function worktreeState(
  root: string,
  folder: string,
  head: string | undefined,
): Promise<'missing' | 'clean' | 'dirty' | 'unknown'> {
  const state = existsSync(folder) ? await stateOfFiles(root, folder, head) : 'missing';
  // Whoever looks without the lock may find a tick removing the folder.
  return existsSync(folder) ? state : 'missing';
}

async function stateOfFiles(
  root: string,
  folder: string,
  head: string | undefined,
): Promise<'clean' | 'dirty' | 'unknown'> {
  if (!(await isOwnRepository(folder))) return 'unknown';
  try {
    const at = (await readHead(folder)).commit;
    if (at === undefined || at !== head || (await isHalfRebased(folder))) return 'dirty';
    const edits = await Promise.all([workIn(root, folder), stagedIn(root, folder, at), parkedIn(root, folder, at)]);
    for (const inner of await placedSubmodules(root, folder, at))
      if (await hasEdits(inner.source, inner.folder, inner.sha)) return 'dirty';
    return edits.flat().length === 0 ? 'clean' : 'dirty';
  } catch {
    return 'unknown';
  }
}
