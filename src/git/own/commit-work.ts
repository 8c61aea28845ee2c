import { setTimeout as sleep } from 'node:timers/promises';
import { TaskError } from '../../model/errors.ts';
import type { Wording } from '../../model/message/branch.ts';
import { short, someOf } from '../../model/text/text.ts';
import { SECOND } from '../../model/time.ts';
import { commitTree, contains, mergeTrees, resolveRef } from '../commits.ts';
import { git, GitRefusal, gitSays } from '../git.ts';
import { newestStart } from '../stack-start.ts';
import { type Accident, without } from './accidents.ts';
import { noteByHand } from './by-hand.ts';
import { gitOnFiles, stage, updateIndex } from './files.ts';
import {
  isOwnRepository,
  PLACED,
  readBranches,
  readHead,
  readNote,
  readRef,
  resetsSinceOurMove,
  writeRef,
} from './git-dir.ts';
import { type Found, measure } from './measure.ts';
import { undoHalfMove } from './move-files.ts';
import { fetchOut, lendObjects, ORIGIN, withOwnObjects } from './objects.ts';
import { noteTaken } from './parked.ts';
import { workIn } from './preparation.ts';
import { placedSubmodules } from './repository.ts';
import { authorsMessage, seal } from './seal.ts';
import type { Base } from './settings.ts';
import {
  isHalfRebased,
  isMidway,
  recordOf,
  refusePersonsRebase,
  settleAt,
  settleUpdate,
  type Worktree,
} from './task-branch.ts';

export interface Committed {
  head: string;
  /** What stayed out. */
  accidents: Accident[];
  /** Set when the only new commit is the orchestrator's own: the one under it. */
  parent?: string;
  /** A stack's start that the work has taken in, and that the base which was given lacks. */
  start?: string;
}

/**
 * Commits what is in a task's folder, whatever was done there with git, and moves the task's branch to the result.
 * Afterwards the folder is on that branch, with nothing left to commit.
 */
export async function commitWork(
  root: string,
  place: Worktree,
  base: Base,
  message: string,
  wording?: Wording,
): Promise<Committed> {
  const { branch, worktree: folder } = place;
  const since = (await isOwnRepository(folder)) ? await readNote(folder, PLACED) : undefined;
  if (since === undefined) throw new TaskError(`${folder}/.git was removed or replaced`);
  const { commit: at = since, branch: on } = await readHead(folder);
  const merging = await readRef(folder, 'MERGE_HEAD');
  const left = on === branch ? undefined : await readRef(folder, `refs/heads/${branch}`);
  const fetched = await fetchedTip(folder, base);

  const snapshot = await commitFiles(root, folder, merging ? [at, merging] : [at], message);
  await fetchOut(root, folder, [snapshot, fetched, ...(left ? [left] : [])]);
  for (const inner of await placedSubmodules(root, folder, snapshot))
    if (inner.sha !== (await readNote(inner.folder, PLACED))) await fetchOut(inner.source, inner.folder, [inner.sha]);

  const tip = (await contains(root, fetched, base.tip)) ? fetched : base.tip;
  // HEAD was taken somewhere to look at it, and the work is still on the branch.
  const strayed =
    left !== undefined && left !== at && ((await contains(root, left, at)) || (await contains(root, tip, at)));
  const work = strayed ? await joined(root, await related(root, left, snapshot, since), snapshot, message) : snapshot;
  const direct = at === since && !merging && !strayed && (await resetsSinceOurMove(folder)).length === 0;
  const committed = await record(root, place, snapshot, { work, since, tip, direct }, message, wording);
  // What was on the agent's own branch has been taken, and must not look like work that is still parked there.
  if (on !== undefined && on !== branch) {
    const now = on === base.name ? tip : committed.head;
    await noteTaken(folder, on, now);
    await writeRef(folder, `refs/heads/${on}`, now);
  }
  return committed;
}

/** A fetch in the folder may have got further than the owner's. The agent may have moved or removed `origin/<base>` since. */
export async function fetchedTip(folder: string, base: Base): Promise<string> {
  return (await readRef(folder, `${ORIGIN}/refs/heads/${base.name}`)) ?? base.tip;
}

/** Takes commits that were made on the branch in a task's folder, as by a person, to the branch in the owner's. */
export async function pickUp(
  root: string,
  place: Worktree,
  baseTip: () => Promise<string>,
  wording?: () => Promise<Wording>,
): Promise<void> {
  const { branch, worktree: folder } = place;
  await settleUpdate(root, place);
  const [since, { commit: work, branch: on }] = await Promise.all([readNote(folder, PLACED), readHead(folder)]);
  if (since === undefined || work === undefined || work === since || on !== branch || isMidway(folder)) return;
  await noteByHand(folder);
  const tip = await baseTip();
  await fetchOut(root, folder, [work]);
  // After a reset with no commit yet, somebody is still at work.
  if ((await git(root, ['rev-list', '--max-count=1', work, `^${since}`, `^${tip}`, '--'])) === '') return;
  if ((await resolveRef(root, `refs/heads/${branch}`)) === undefined) return;
  const message = await git(root, ['log', '--max-count=1', '--format=%B', work, '--']);
  await record(root, place, work, { work, since, tip, direct: false }, message, await wording?.());
}

/** Takes a folder back to `head`. Returns the ref, in the owner's repository, that keeps whatever else was there. */
export async function setEditsAside(root: string, place: Worktree, head: string): Promise<string | undefined> {
  const { branch, worktree: folder } = place;
  if (!(await isOwnRepository(folder))) return undefined;
  const { commit: at = head } = await readHead(folder);
  const snapshot = await commitFiles(root, folder, [at], 'Edits that were set aside');
  if (snapshot === head) return undefined;
  await fetchOut(root, folder, [snapshot]);
  const ref = `refs/set-aside/${branch}-${short(snapshot)}`;
  await git(root, ['update-ref', ref, snapshot]);
  await settleAt(root, place, { from: snapshot, to: head, was: head });
  return ref;
}

/** Moves the branch and its folder forward to a commit that was made in the owner's repository, or `to` one that replaces it. */
export async function fastForward(root: string, place: Worktree, sha: string, to: string = sha): Promise<void> {
  const { branch, worktree: folder } = place;
  const [{ commit: at, branch: on }, was] = await Promise.all([readHead(folder), recordOf(root, branch)]);
  await undoHalfMove(root, folder, at);
  await refusePersonsRebase(folder);
  if (at === undefined || was === undefined) throw new TaskError(`${folder} is at no commit of ${branch}`);
  if (at !== was && (await resetsSinceOurMove(folder)).length > 0) throw new TaskError(`${folder} has been reset`);
  for (const commit of new Set([was, at, (await readRef(folder, `refs/heads/${branch}`)) ?? at])) {
    const held = await contains(root, sha, commit).catch(async (error: unknown) => {
      // Git also fails for a commit that only the folder has.
      if (await resolveRef(root, commit)) throw error;
      return false;
    });
    if (held) continue;
    if (commit === at && on !== branch)
      throw new TaskError(
        `${folder} has commits on ${on ?? 'no branch'}. Switch back to ${branch} there, and merge them if they belong`,
      );
    throw new TaskError(`${commit === was ? branch : folder} has a commit that was not there a moment ago`);
  }
  await settleAt(root, place, { from: at, to, was });
}

/** A commit of the folder's files, or its HEAD if they are that. */
async function commitFiles(root: string, folder: string, parents: string[], message: string): Promise<string> {
  const edits = await blamingFolder(() => workIn(root, folder));
  const unmerged = edits.filter(({ kind }) => kind === 'unmerged').map(({ path }) => path);
  if (unmerged.length > 0) throw new TaskError(`the agent left unmerged paths: ${someOf(unmerged)}`);
  if (await isHalfRebased(folder)) throw new TaskError('the agent left a rebase unfinished: continue or abort it');
  await blamingFolder(() => stage(root, folder, edits));

  const env = await withOwnObjects(root, folder);
  const [written, had] = await Promise.all([
    blamingFolder(() => gitOnFiles(root, folder, ['write-tree'], { env })),
    git(root, ['rev-parse', `${parents[0]}^{tree}`], { env }),
  ]);
  const tree = written.stdout.trim();
  return tree === had && parents.length === 1 ? (parents[0] ?? '') : commitTree(root, tree, parents, message, env);
}

/**
 * What git refuses twice in a folder's files or index was left there by the agent. Once may be another process that had a
 * file open. The filters are the owner's, though, and an object that cannot be read is the disk's.
 */
async function blamingFolder<T>(step: () => Promise<T>): Promise<T> {
  const isRefusal = (error: unknown): error is GitRefusal =>
    error instanceof GitRefusal && !/filter .*failed|object .* is corrupt|failed to read object/.test(error.message);
  try {
    return await step();
  } catch (error) {
    if (!isRefusal(error)) throw error;
  }
  await sleep(SECOND / 2);
  return step().catch((error: unknown) => {
    throw isRefusal(error) ? new TaskError(error.message) : error;
  });
}

/** `snapshot` is the commit that the folder's index holds. */
async function record(
  root: string,
  place: Worktree,
  snapshot: string,
  given: Found,
  usual: string,
  wording?: Wording,
): Promise<Committed> {
  const folder = place.worktree;
  // What is in a stack's start is never the task's own work, whatever has been done to the history above it.
  const start = given.direct ? undefined : await newestStart(root, [given.work, given.since], given.tip);
  const found = { ...given, tip: start ?? given.tip };
  const known = [found.since, found.tip];
  // If the history cannot be kept, the commit that stands for it has its authors' words.
  const message = (wording && !found.direct && (await authorsMessage(root, found.work, known))) || usual;
  const [measured, was] = await Promise.all([measure(root, folder, found, message), recordOf(root, place.branch)]);
  const { accidents } = measured;
  // The branch may also have been moved in the owner's repository.
  const unsealed =
    was === undefined || was === found.since ? measured.head : await joined(root, was, measured.head, message);
  const remade = await seal(root, unsealed, [...known, ...(was ? [was] : [])], wording);
  const head = remade.get(unsealed) ?? unsealed;
  if (head !== snapshot && (await readHead(folder)).commit !== snapshot) {
    // From here on the files are no longer the only copy of the work.
    await lendObjects(root, folder);
    await writeRef(folder, 'HEAD', snapshot);
  }
  // Git leaves a file on the disk if the index does not have it.
  const prepared = accidents.filter(({ kind }) => kind === 'prepared');
  const from = prepared.length === 0 ? snapshot : await without(root, snapshot, prepared, found.since);
  await updateIndex(root, folder, ['--force-remove'], prepared);
  await settleAt(root, place, { from, to: head, was });
  // A branch that the agent has merged must not look like work that is still parked there.
  for (const [name, commit] of remade.size > 0 ? await readBranches(folder) : []) {
    const now = remade.get(commit);
    if (now !== undefined) await writeRef(folder, `refs/heads/${name}`, now);
  }
  return { head, accidents, start, parent: found.direct && unsealed === measured.head ? found.since : undefined };
}

/** `commit`, or its files on top of `since` if it shares no history with `other`, as after an amend of a shallow fetch. */
async function related(root: string, commit: string, other: string, since: string): Promise<string> {
  if (await gitSays(root, ['merge-base', commit, other])) return commit;
  return commitTree(root, `${commit}^{tree}`, [since], 'Work');
}

/** A commit that has both. Where they conflict it has markers, which verify sends to a fixer. */
async function joined(root: string, one: string, other: string, message: string): Promise<string> {
  if (await contains(root, one, other)) return one;
  if (await contains(root, other, one)) return other;
  return commitTree(root, (await mergeTrees(root, one, other)).tree, [one, other], message);
}
