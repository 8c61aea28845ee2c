import { mkdir, stat, truncate } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import lockfile from 'proper-lockfile';
import { MINUTE } from '../../model/time.ts';
import { createExclusive, listIfPresent, readJsonIfWhole, removeTree, unlessMissing } from '../files.ts';
import { noteWork, traceWork, workLeft } from './lock-work.ts';
import { isLocal, ownIdentity, type ProcessIdentity, seemsAlive } from '../process/identity.ts';
import { type ProcessSystem, THIS_SYSTEM } from '../process/system.ts';

export interface Holder {
  process: ProcessIdentity;
  /** What it is doing, for whoever has to wait. */
  purpose: string;
  /** The lock stays held while any process carries this marker, even after the holder itself has died. */
  marker?: string;
}

export type Claim = Omit<Holder, 'process'>;
export type Release = () => Promise<void>;

const HEARTBEAT = { stale: 5 * MINUTE, update: MINUTE, realpath: false };

/**
 * Takes the lock that `folder` stands for, or returns nothing if it is held.
 *
 * The folder has numbered claims, and the highest one names the holder. A lock is taken, or taken over from the dead,
 * by creating the next number, which only one racer can. proper-lockfile's own takeover deletes and then creates, and
 * lets several through; here it keeps a heartbeat on the one claim, for other hosts, to which a pid says nothing.
 */
export async function tryLock(
  folder: string,
  claim: Claim,
  system: ProcessSystem = THIS_SYSTEM,
): Promise<Release | undefined> {
  await mkdir(folder, { recursive: true });
  const last = await highestClaim(folder);
  if (await liveHolder(folder, last, system)) return undefined;

  const path = join(folder, String(last + 1));
  // A winner's sweep may take a loser's temporary file from under it.
  if (!(await unlessMissing(createExclusive(path, JSON.stringify({ ...claim, process: ownIdentity(system) })))))
    return undefined;
  // A racer that stalled for a whole turn of the lock has re-created a number that was already swept away.
  if ((await highestClaim(folder)) !== last + 1) return undefined;

  // The claim is what holds the lock, so a missed heartbeat is no reason to stop.
  const stopHeartbeat = await lockfile.lock(path, { ...HEARTBEAT, onCompromised: () => undefined });
  for (const name of await listIfPresent(folder)) {
    // Another user's old claims cannot be removed, and do no harm.
    if (Number.parseInt(name, 10) < last) await removeTree(join(folder, name)).catch(() => undefined);
  }
  const stopTracing = traceWork(path, system);
  return async () => {
    stopTracing();
    await stopHeartbeat().catch(() => undefined);
    // An empty claim is a released one. Emptying it needs no disk space, and keeps its number taken.
    await unlessMissing(truncate(path));
  };
}

/** Waits for the lock. Returns nothing if `signal` aborts first. */
export async function waitForLock(folder: string, claim: Claim, signal: AbortSignal): Promise<Release | undefined> {
  for (let pause = 10; !signal.aborted; pause = Math.min(pause * 1.3, 500)) {
    const release = await tryLock(folder, claim);
    if (release) return release;
    await sleep(pause);
  }
  return undefined;
}

/** Takes nothing. */
export async function lockHolder(folder: string, system: ProcessSystem = THIS_SYSTEM): Promise<Holder | undefined> {
  return liveHolder(folder, await highestClaim(folder), system);
}

/** For the holder: whether anything that it started under the lock still runs. */
export async function hasWorkLeft(
  folder: string,
  marker: string,
  system: ProcessSystem = THIS_SYSTEM,
): Promise<boolean> {
  const now = system.now();
  const left = await workLeft(join(folder, String(await highestClaim(folder))), marker, system, now);
  // The holder's heartbeat ends with it.
  for (const pid of left) noteWork(pid, now, system);
  return left.length > 0;
}

async function highestClaim(folder: string): Promise<number> {
  const numbers = (await listIfPresent(folder)).filter((name) => /^\d+$/.test(name));
  return Math.max(0, ...numbers.map(Number));
}

async function liveHolder(folder: string, number: number, system: ProcessSystem): Promise<Holder | undefined> {
  const path = join(folder, String(number));
  const holder = await readJsonIfWhole<Holder>(path);
  if (holder?.process === undefined) return undefined;
  if (!isLocal(holder.process, system)) return (await lockfile.check(path, HEARTBEAT)) ? holder : undefined;
  const heartbeat = await unlessMissing(stat(`${path}.lock`));
  if (seemsAlive(holder.process, heartbeat?.mtimeMs, system)) return holder;
  if (holder.marker === undefined) return undefined;
  return (await workLeft(path, holder.marker, system, heartbeat?.mtimeMs)).length > 0 ? holder : undefined;
}
