import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { TaskError } from '../../model/errors.ts';
import { isAgentsEmail } from '../commits.ts';
import { git } from '../git.ts';
import { PLACED, readHead, readNote, readRef, rebaser, removeNote, writeHead, writeNote, writeRef } from './git-dir.ts';
import { moveFiles, MOVING, undoHalfMove } from './move-files.ts';
import { lendObjects } from './objects.ts';
import { placeSubmodules } from './repository.ts';

/** A task's branch, which is the record of its work in the owner's repository, and its folder. */
export interface Worktree {
  branch: string;
  worktree: string;
}

/** What git leaves while a merge, a rebase or the like is under way. */
const UNDER_WAY = ['MERGE_HEAD', 'CHERRY_PICK_HEAD', 'REVERT_HEAD', 'rebase-merge', 'rebase-apply', 'sequencer'];

export function isMidway(folder: string): boolean {
  return UNDER_WAY.some((name) => existsSync(join(folder, '.git', name)));
}

/** Some of the work is then in no file, but in the commits or the stash that the rebase has yet to apply. */
export async function isHalfRebased(folder: string): Promise<boolean> {
  const notes = ['rebase-merge/git-rebase-todo', 'rebase-merge/autostash', 'rebase-apply/next', 'rebase-apply/last'];
  const [todo = '', autostash, next, last] = await Promise.all(notes.map((name) => readNote(folder, name)));
  return /^[^#\s]/m.test(todo) || autostash !== undefined || next !== last;
}

/** Moving the folder would end the rebase, and lose what only that holds. An agent's is just an attempt that has failed. */
export async function refusePersonsRebase(folder: string): Promise<void> {
  const by = await rebaser(folder);
  if (by !== undefined && !isAgentsEmail(by))
    throw new TaskError(`a rebase is under way in ${folder}. Continue or abort it`);
}

/** A branch's commit in the owner's repository, and the folder that has it checked out, if one has. */
export async function branchIn(root: string, branch: string): Promise<{ sha?: string; checkout?: string }> {
  const line = await git(root, ['for-each-ref', '--format=%(objectname) %(worktreepath)', `refs/heads/${branch}`]);
  const [, sha, checkout] = /^(\w+) (.+)?/.exec(line) ?? [];
  return { sha, checkout };
}

/** The commit of a task's branch, for one who is about to move it. */
export async function recordOf(root: string, branch: string): Promise<string | undefined> {
  const { sha, checkout } = await branchIn(root, branch);
  // Moving it would make that checkout's files look like a revert.
  if (checkout) throw new TaskError(`${branch} is checked out in ${checkout}. Switch to another branch there`);
  return sha;
}

/**
 * Takes the folder, whose files are those of `from`, and then the owner's branch, which is at `was`, to the commit
 * `to`. If it is cut short in between, the commit is picked up from the folder.
 */
export async function settleAt(
  root: string,
  { branch, worktree: folder }: Worktree,
  { from, to, was = '' }: { from: string; to: string; was?: string },
): Promise<void> {
  const before = await readHead(folder);
  if (from !== to) await moveFiles(root, folder, from, to);
  await lendObjects(root, folder);
  if ((await readHead(folder)).commit !== before.commit) throw new TaskError(`somebody is committing in ${folder}`);
  await writeHead(folder, branch, to);
  await Promise.all([MOVING, 'MERGE_MSG', ...UNDER_WAY].map((name) => removeNote(folder, name)));
  if (was !== to) await git(root, ['update-ref', `refs/heads/${branch}`, to, was]);
  await writeNote(folder, PLACED, to);
  await placeSubmodules(root, folder, to);
}

/** Names the commit that an update is taking the folder to, so that it is never picked up as somebody's work. */
const UPDATING = 'orchestrator-updating';

/** Has `move` take the folder and the branch to a commit that holds no new work. If it is cut short, it counts only if the branch has moved. */
export async function asUpdate({ worktree: folder }: Worktree, to: string, move: () => Promise<void>): Promise<void> {
  await writeNote(folder, UPDATING, to);
  await move();
  await removeNote(folder, UPDATING);
}

/** After an update was cut short, the folder goes to wherever the branch is. */
export async function settleUpdate(root: string, place: Worktree): Promise<void> {
  const [folder, ref] = [place.worktree, `refs/heads/${place.branch}`];
  const to = await readNote(folder, UPDATING);
  if (to === undefined) return;
  const [was, { commit: at }] = await Promise.all([recordOf(root, place.branch), readHead(folder)]);
  await undoHalfMove(root, folder, at);
  if (was !== undefined && at === to) await settleAt(root, place, { from: to, to: was, was });
  // HEAD was on another branch, and had yet to follow this one.
  else if (was !== undefined && (await readRef(folder, ref)) === to) await writeRef(folder, ref, was);
  await removeNote(folder, UPDATING);
}
