import { randomUUID } from 'node:crypto';
import { chmod, lstat, mkdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { digest } from '../../model/digest.ts';
import { listIfPresent, readJsonIfWhole } from '../files.ts';
import { hasWorkLeft, lockHolder, type Release, tryLock, waitForLock } from './lock.ts';
import { ownIdentity, type ProcessIdentity, seemsAlive } from '../process/identity.ts';
import { newMarker } from '../process/tree.ts';

/** Names the folder where the processes of a job say that they wait for a lock, which stops the job's clock. */
export const WAITS_VARIABLE = 'ORCHESTRATOR_WAITS';

export interface HeldLock {
  /** For the environment of whatever runs under the lock: it keeps the lock held, and may take it again. */
  env: Record<string, string>;
  release: Release;
  /** Whether anything that was started under it still runs. Unreleased, the lock lasts until that has gone. */
  hasWorkLeft: () => Promise<boolean>;
}

interface Waiting {
  purpose: string;
  signal: AbortSignal;
  onWait?: (holder: string) => void;
}

/** Takes a named lock for the whole machine. Returns nothing if the signal aborts first. */
export async function takeMachineLock(
  name: string,
  { purpose, signal, onWait }: Waiting,
): Promise<HeldLock | undefined> {
  const folder = lockFolder(name);
  const holder = await lockHolder(folder);
  if (holder?.marker !== undefined && holder.marker in process.env)
    return { env: {}, release: async () => {}, hasWorkLeft: async () => false };

  await makeLocksRoot();
  await shareFolder(folder);
  const claim = { purpose, marker: newMarker() };
  let release = await tryLock(folder, claim);
  if (!release) {
    onWait?.((await lockHolder(folder))?.purpose ?? 'another process');
    release = await whileWaiting(() => waitForLock(folder, claim, signal));
  }
  return release && { env: { [claim.marker]: '1' }, release, hasWorkLeft: () => hasWorkLeft(folder, claim.marker) };
}

/** What the holder of a named lock is doing, if it is held. */
export async function machineLockHolder(name: string): Promise<string | undefined> {
  return (await lockHolder(lockFolder(name)))?.purpose;
}

/** Tells the job that this process belongs to, if any, not to count the time that `wait` takes. */
export async function whileWaiting<T>(wait: () => Promise<T>): Promise<T> {
  const folder = process.env[WAITS_VARIABLE];
  if (folder === undefined) return wait();
  const note = join(folder, randomUUID());
  // An agent's sandbox may forbid this. The wait then counts, and that is all.
  await mkdir(folder, { recursive: true })
    .then(() => writeFile(note, JSON.stringify(ownIdentity())))
    .catch(() => undefined);
  try {
    return await wait();
  } finally {
    await rm(note, { force: true }).catch(() => undefined);
  }
}

export async function anyoneWaits(folder: string): Promise<boolean> {
  for (const name of await listIfPresent(folder)) {
    const waiter = await readJsonIfWhole<ProcessIdentity>(join(folder, name));
    if (waiter && seemsAlive(waiter)) return true;
  }
  return false;
}

/** Returns the folder that holds all named locks. */
export async function makeLocksRoot(): Promise<string> {
  await shareFolder(locksRoot());
  return locksRoot();
}

/** Not the temporary folder of the environment: a scheduler's differs from a terminal's. */
function locksRoot(): string {
  const shared = process.platform === 'win32' ? (process.env.ProgramData ?? String.raw`C:\ProgramData`) : '/tmp';
  return process.env.ORCHESTRATOR_LOCK_DIR ?? join(shared, 'roadmap-orchestrator-locks');
}

function lockFolder(name: string): string {
  return join(locksRoot(), `${name.replace(/[^\w-]/g, '_').slice(0, 40)}-${digest(name).slice(0, 6)}`);
}

async function shareFolder(path: string): Promise<void> {
  if ((await mkdir(path, { recursive: true })) !== undefined) await chmod(path, 0o1777);
  if ((await lstat(path)).isSymbolicLink()) {
    throw new Error(
      `${path} is a symbolic link, so locks are not kept there. Remove it, or set ORCHESTRATOR_LOCK_DIR.`,
    );
  }
}
