import { existsSync } from 'node:fs';
import { mkdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { type CleanCheckout, moveCheckout, type Submodules } from '../../git/clean-checkout.ts';
import { resolveRef } from '../../git/commits.ts';
import { DIFF_TREE, gitList } from '../../git/git.ts';
import { commonDir } from '../../git/own/git-dir.ts';
import { messageOf } from '../../model/errors.ts';
import { short } from '../../model/text/text.ts';
import { SECOND } from '../../model/time.ts';
import {
  isHeldOpen,
  listIfPresent,
  readJsonIfWhole,
  removeTree,
  renameFirmly,
  unlessMissing,
  writeAtomic,
} from '../../os/files.ts';
import { type Release, tryLock } from '../../os/locks/lock.ts';
import type { JobContext } from '../context.ts';

/** A checkout of the orchestrator's own, in which no agent has written. One job has it at a time. */
export interface CleanRoom extends CleanCheckout {
  /** Absent while it is empty, or nothing is known of what it holds. */
  contents?: Contents;
}

/** What a room holds. Each fact is withdrawn before the step that could make it untrue. */
export interface Contents {
  /** Build output has absolute paths in it, so it is worthless once the folder has moved. */
  path: string;
  sha: string;
  task?: string;
  movedAt: number;
  /** The move to `sha` has begun, and may have been cut short. */
  moving?: boolean;
  submodules?: Submodules;
  /** The commit and the commands with which `setup` last passed. */
  setUp?: { sha: string; key: string };
  /** The key of the commands that have passed on `sha`, and whose output is here. */
  built?: string;
  /** A move has taken away a file since the build output that is kept here was begun. */
  lostFiles?: boolean;
  /** The newest commit of the base that this output has been built from. */
  since?: string;
  /** The longest that the checks have taken here. */
  slowestMs?: number;
}

/** No dot starts the name, since some tools refuse any path with a hidden folder in it. */
export const ROOMS = '_clean';

/** A change to one of these alters files that git sees no reason to write again. */
const SHAPES_FILES = /(^|\/)\.git(attributes|modules)$/;

/** Lends the free room that is best for `sha`, or a new one. It never waits for another job. */
export async function withCleanRoom<T>(
  context: JobContext,
  sha: string,
  use: (room: CleanRoom) => Promise<T>,
): Promise<T> {
  const [room, release] = await takeRoom(context, sha);
  try {
    return await use(room);
  } catch (error) {
    // With a file that cannot be replaced, the room would fail every job that preferred it for its warmth.
    if (isHeldOpen(error) || /unable to unlink/.test(messageOf(error))) await rm(contentsFile(room), { force: true });
    throw error;
  } finally {
    // A lock that is not released is freed by itself, when the last of the job's processes goes.
    if (await context.endProcesses()) await release();
  }
}

export async function emptyRoom(room: CleanRoom): Promise<void> {
  room.contents = undefined;
  await rm(contentsFile(room), { force: true });
  // Renamed first: a container may have left files that cannot be removed, and they must not be in the way.
  await unlessMissing(renameFirmly(room.path, join(room.records, `old-${Date.now()}`)));
  for (const name of await listIfPresent(room.records)) {
    if (name.startsWith('index-')) await removeTree(join(room.records, name));
    if (name.startsWith('old-')) await removeTree(join(room.records, name)).catch(() => undefined);
  }
}

/** Adds to what is known of a room that has been moved. */
export async function noteContents(room: CleanRoom, facts: Partial<Contents>): Promise<void> {
  room.contents = { ...(room.contents as Contents), ...facts };
  await writeAtomic(contentsFile(room), JSON.stringify(room.contents));
}

/** Sets the room's tracked files to exactly `sha`. What is untracked stays. */
export async function moveRoom(context: JobContext, room: CleanRoom, sha: string): Promise<void> {
  const { root, spec } = context;
  // A server that an earlier run left would go on with the old files.
  if (room.contents) await context.endProcesses();
  else await emptyRoom(room);
  context.log.heading(`setting the ${room.contents ? 'warm' : 'empty'} clean room ${room.path} to ${short(sha)}`);
  const gitDir = await commonDir(root);
  // Checks compare with the base under one of these names.
  const base = (spec.lastGreen && (await resolveRef(root, spec.lastGreen))) ?? spec.job.base;
  const refs = { [`refs/heads/${spec.base}`]: base, [`refs/remotes/origin/${spec.base}`]: base };

  // Files that a killed move wrote are in no index, and would be taken for build output.
  if (room.contents?.moving) await moveCheckout(room, { gitDir, sha: room.contents.sha, refs });
  const changes = await changesBetween(root, room.contents?.sha ?? sha, sha);
  if (changes.some(({ path }) => SHAPES_FILES.test(path))) await emptyRoom(room);
  const before = room.contents;
  // A build tool may take a file for unchanged if its size and its second are the same.
  const sameSecond =
    before?.since !== undefined && Math.floor(before.movedAt / SECOND) === Math.floor(Date.now() / SECOND);
  if (sameSecond && changes.length > 0) await sleep(SECOND - (Date.now() % SECOND) + 10);

  await noteContents(room, {
    path: room.path,
    sha,
    task: spec.assignment?.task.id,
    movedAt: Date.now(),
    moving: true,
    built: before?.sha === sha ? before.built : undefined,
    lostFiles: before && (before.lostFiles === true || changes.some(({ deleted }) => deleted)),
  });
  const submodules = await moveCheckout(room, { gitDir, sha, refs });
  await noteContents(room, { movedAt: Date.now(), moving: false, submodules });
}

export function roomsFolder({ spec }: JobContext): string {
  return join(spec.worktrees, ROOMS);
}

async function changesBetween(
  root: string,
  from: string,
  to: string,
): Promise<Array<{ path: string; deleted: boolean }>> {
  if (from === to) return [];
  const fields = await gitList(root, [...DIFF_TREE, '--name-status', '--no-renames', '-z', from, to]);
  return fields.flatMap((path, at) => (at % 2 === 1 ? [{ path, deleted: fields[at - 1] === 'D' }] : []));
}

async function takeRoom(context: JobContext, sha: string): Promise<[CleanRoom, Release]> {
  const folder = roomsFolder(context);
  await mkdir(folder, { recursive: true });
  const numbers = (await listIfPresent(folder)).flatMap((name) => /^(\d+)\.records$/.exec(name)?.[1] ?? []).map(Number);
  const known = await Promise.all(numbers.map((number) => readRoom(folder, number).then((room) => ({ room, number }))));
  const preferred = known
    .filter(({ room }) => !isReserved(context, room, sha))
    .toSorted((a, b) => warmth(context, b.room, sha) - warmth(context, a.room, sha) || a.number - b.number)
    .map(({ number }) => number);

  const claim = { purpose: `job ${context.spec.job.id}`, marker: context.folder.marker };
  for (let unused = Math.max(0, ...numbers) + 1; ;) {
    const number = preferred.shift() ?? unused++;
    const release = await tryLock(join(folder, `${number}.records`, 'lock'), claim);
    if (!release) continue;
    // It is read again, since another job may have used it before the lock was had.
    const room = await readRoom(folder, number);
    if (room.contents || !existsSync(room.path) || (await canEmpty(room))) return [room, release];
    await release();
  }
}

/** On Windows, a process that works in a room keeps it from being emptied. */
async function canEmpty(room: CleanRoom): Promise<boolean> {
  try {
    await emptyRoom(room);
    return true;
  } catch (error) {
    if (isHeldOpen(error)) return false;
    throw error;
  }
}

async function readRoom(folder: string, number: number): Promise<CleanRoom> {
  const room = { path: join(folder, String(number)), records: join(folder, `${number}.records`) };
  const contents = await readJsonIfWhole<Contents>(contentsFile(room));
  return contents?.path === room.path && existsSync(room.path) ? { ...room, contents } : room;
}

/** What the checks built for the queue's front, or for the head under audit, is kept for the hardware. */
function isReserved({ spec }: JobContext, { contents }: CleanRoom, sha: string): boolean {
  if (!spec.config.hardware || contents?.built === undefined || contents.task === undefined) return false;
  if (spec.job.work.kind === 'audit' && contents.sha === spec.job.work.sha) return true;
  return contents.sha !== sha && contents.task === spec.front && contents.task !== spec.assignment?.task.id;
}

function warmth({ spec }: JobContext, { contents }: CleanRoom, sha: string): number {
  if (!contents) return 0;
  if (contents.sha === sha) return contents.built === undefined ? 4 : 5;
  if (contents.task === spec.assignment?.task.id) return 3;
  return spec.config.hardware && contents.built !== undefined ? 1 : 2;
}

function contentsFile({ records }: CleanCheckout): string {
  return join(records, 'contents.json');
}
