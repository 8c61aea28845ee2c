import {
  appendFileSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  realpathSync,
  rmSync,
  type Stats,
  writeFileSync,
} from 'node:fs';
import { dirname, join, relative, resolve, sep } from 'node:path';
import { TaskError } from '../../model/errors.ts';
import { ifPresent, listIfPresent, readIfPresent, renameFirmly } from '../../os/files.ts';
import { outlastLock } from '../dead-locks.ts';

// The `.git` of a repository that the orchestrator made is read and written as plain files. Git itself would obey the
// config in it, which is the agent's to change.

/** Names the owner's checkout, and so marks the repository as one of ours. */
export const OWNER_FILE = 'orchestrator-owner';

/** The commit that the orchestrator last put the folder at. */
export const PLACED = 'orchestrator-placed';

const OBJECT_ID = /^[0-9a-f]{40}([0-9a-f]{24})?$/;
const OUR_MOVE = 'orchestrator: moving';

export interface Head {
  /** Absent on a branch that has no commit. */
  commit?: string;
  /** Absent when HEAD is detached. */
  branch?: string;
}

/** Where git keeps a checkout's HEAD and index. A submodule's source is given as that folder itself. */
async function gitDirOf(checkout: string): Promise<string> {
  const dotGit = join(checkout, '.git');
  const found = entryAt(dotGit);
  if (!found?.isFile()) return found ? dotGit : checkout;
  return resolve(checkout, (await readIfPresent(dotGit))?.replace(/^gitdir:/, '').trim() ?? '');
}

/** Where git keeps the objects, refs and config of the owner's checkout. */
export async function commonDir(root: string): Promise<string> {
  const own = await gitDirOf(root);
  return resolve(own, (await readIfPresent(join(own, 'commondir')))?.trim() ?? '');
}

/** The environment that names the owner's repository to git. A submodule's may have no files of its own. */
export async function asOwner(root: string): Promise<Record<string, string>> {
  return { GIT_DIR: await gitDirOf(root), GIT_WORK_TREE: root };
}

export async function isOwnRepository(folder: string): Promise<boolean> {
  const dotGit = entryAt(join(folder, '.git'));
  return dotGit?.isDirectory() === true && (await readNote(folder, OWNER_FILE)) !== undefined;
}

/** A small file in the folder's `.git`, without its line end. */
export async function readNote(folder: string, name: string): Promise<string | undefined> {
  const path = join(folder, '.git', name);
  return entryAt(path)?.isFile() ? (await readIfPresent(path))?.trimEnd() : undefined;
}

/** Replaces a small file in the folder's `.git` in one step. */
export async function writeNote(folder: string, name: string, text: string): Promise<void> {
  const path = await writablePath(folder, name);
  const draft = `${path}.${process.pid}.lock`;
  if (entryAt(draft)) rmSync(draft);
  writeFileSync(draft, `${text}\n`, { flag: 'wx' });
  await renameFirmly(draft, path);
}

export async function removeNote(folder: string, name: string): Promise<void> {
  if (entryAt(join(folder, '.git', name))) rmSync(await writablePath(folder, name), { force: true, recursive: true });
}

/** A path in the folder's `.git`, with the folders above it made. A link there must not lead a write elsewhere. */
export async function writablePath(folder: string, name: string): Promise<string> {
  const path = join(realpathSync.native(folder), '.git', name);
  mkdirSync(dirname(path), { recursive: true });
  if (relative(realpathSync.native(dirname(path)), dirname(path)) !== '')
    throw new TaskError(`${dirname(path)} is a link. Replace it with the folder itself`);
  return path;
}

export async function readHead(folder: string): Promise<Head> {
  const text = (await readNote(folder, 'HEAD')) ?? '';
  const branch = /^ref: refs\/heads\/(.+)$/.exec(text)?.[1];
  return { branch, commit: await readRef(folder, branch === undefined ? 'HEAD' : `refs/heads/${branch}`) };
}

export async function readRef(folder: string, ref: string): Promise<string | undefined> {
  const value = (await readNote(folder, ref))?.split('\n')[0] ?? (await packedRefs(folder)).get(ref);
  return value !== undefined && OBJECT_ID.test(value) ? value : undefined;
}

/** By name, without `refs/heads/`. A `.lock` file is a write that is under way or was killed, and no branch. */
export async function readBranches(folder: string): Promise<Map<string, string>> {
  const loose =
    ifPresent(() => readdirSync(join(folder, '.git', 'refs', 'heads'), { recursive: true, encoding: 'utf8' })) ?? [];
  const packed = [...(await packedRefs(folder)).keys()].flatMap((ref) => /^refs\/heads\/(.+)/.exec(ref)?.[1] ?? []);
  const branches = new Map<string, string>();
  for (const name of new Set([...packed, ...loose.map((path) => path.replaceAll(sep, '/'))])) {
    const commit = name.endsWith('.lock') ? undefined : await readRef(folder, `refs/heads/${name}`);
    if (commit !== undefined) branches.set(name, commit);
  }
  return branches;
}

/** The address of whoever last moved a branch with git. */
export async function lastMover(folder: string, branch: string): Promise<string> {
  return (await readLog(folder, `refs/heads/${branch}`)).at(-1)?.by ?? '';
}

/** The address of whoever began the rebase that is under way. Absent if none is. */
export async function rebaser(folder: string): Promise<string | undefined> {
  if (!['rebase-merge', 'rebase-apply/rebasing'].some((name) => entryAt(join(folder, '.git', name)))) return undefined;
  return (await readLog(folder, 'HEAD')).findLast(({ why }) => /^[^:]* \(start\): /.test(why))?.by ?? '';
}

/** Newest first, as git numbers them. */
export async function readStashes(folder: string): Promise<string[]> {
  return (await readLog(folder, 'refs/stash')).map(({ to }) => to).toReversed();
}

export async function writeRef(folder: string, ref: string, value: string): Promise<void> {
  if ((await readNote(folder, ref)) === value) return;
  const path = await writablePath(folder, ref);
  await outlastLock(`${path}.lock`);
  // A deleted branch such as `main/x` leaves its folder behind.
  if (entryAt(path)?.isDirectory() && (await listIfPresent(path)).length === 0) await removeNote(folder, ref);
  await writeNote(folder, ref, value);
}

/** Puts HEAD on `branch`, and that at `commit`. */
export async function writeHead(folder: string, branch: string, commit: string): Promise<void> {
  const from = (await readHead(folder)).commit ?? '0'.repeat(commit.length);
  await writeRef(folder, `refs/heads/${branch}`, commit);
  await writeRef(folder, 'HEAD', `ref: refs/heads/${branch}`);
  const log = await writablePath(folder, 'logs/HEAD');
  if (entryAt(log)?.isSymbolicLink()) rmSync(log);
  appendFileSync(log, `${from} ${commit} orchestrator <> ${Math.floor(Date.now() / 1000)} +0000\t${OUR_MOVE}\n`);
}

/** The commits that `git reset` has, or may have, taken HEAD away from since the orchestrator last placed it. */
export async function resetsSinceOurMove(folder: string): Promise<string[]> {
  const log = await readLog(folder, 'HEAD');
  const ours = log.findLastIndex(({ why }) => why === OUR_MOVE);
  const resets = log.slice(ours + 1).filter(({ from, to, why }) => why.startsWith('reset:') && from !== to);
  // After `git reflog expire`, nothing says that it was not reset.
  const placed = ours === -1 ? await readNote(folder, PLACED) : undefined;
  return [...(placed ? [placed] : []), ...resets.map(({ from }) => from)];
}

async function readLog(folder: string, ref: string): Promise<Array<Record<'from' | 'to' | 'by' | 'why', string>>> {
  const text = (await readNote(folder, `logs/${ref}`)) ?? '';
  const lines = text.matchAll(/^([0-9a-f]+) ([0-9a-f]+) [^<\n]*<([^>\n]*)>[^\t\n]*\t?(.*)$/gm);
  return [...lines].map(([, from = '', to = '', by = '', why = '']) => ({ from, to, by, why }));
}

async function packedRefs(folder: string): Promise<Map<string, string>> {
  const lines = ((await readNote(folder, 'packed-refs')) ?? '').matchAll(/^(\w+) (.+)$/gm);
  return new Map([...lines].map(([, commit = '', ref = '']) => [ref, commit]));
}

function entryAt(path: string): Stats | undefined {
  return ifPresent(() => lstatSync(path, { throwIfNoEntry: false }));
}
