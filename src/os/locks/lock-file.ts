import { mkdir, rm, stat } from 'node:fs/promises';
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { MINUTE } from '../../model/time.ts';
import { createExclusive, readJsonIfWhole, unlessMissing } from '../files.ts';
import type { Release } from './lock.ts';
import { whileWaiting } from './machine-lock.ts';
import { ownIdentity, seemsAlive } from '../process/identity.ts';

/** The JSON lock that build scripts outside the orchestrator write and poll. */
interface LockFile {
  pid?: unknown;
  ts?: unknown;
  meta?: { start?: unknown; aliveAt?: unknown };
}

/** Who holds the lock file. A file whose process has gone holds nothing. */
export async function lockFileHolder(path: string): Promise<string | undefined> {
  const lock = await readJsonIfWhole<LockFile>(path);
  const pid = Number(lock?.pid);
  if (Number.isInteger(pid)) {
    const start = typeof lock?.meta?.start === 'string' ? lock.meta.start : '';
    const aliveAt = typeof lock?.meta?.aliveAt === 'number' ? lock.meta.aliveAt : undefined;
    return seemsAlive({ ...ownIdentity(), pid, start, aliveAt }) ? `process ${pid}, which holds ${path}` : undefined;
  }
  // A script may be halfway through writing it.
  const file = await unlessMissing(stat(path));
  return file && Date.now() - file.mtimeMs < MINUTE ? `whoever is writing ${path}` : undefined;
}

/** Returns nothing if the signal aborts first. */
export async function takeLockFile(path: string, meta: object, signal: AbortSignal): Promise<Release | undefined> {
  await mkdir(dirname(path), { recursive: true });
  const { pid, start, aliveAt } = ownIdentity();
  return whileWaiting(async () => {
    while (!signal.aborted) {
      const text = JSON.stringify({ pid, ts: new Date().toISOString(), meta: { ...meta, start, aliveAt } });
      if (await createExclusive(path, text)) {
        return async () => {
          if ((await readJsonIfWhole<LockFile>(path))?.pid === pid) await rm(path, { force: true });
        };
      }
      if (await lockFileHolder(path)) await sleep(500);
      else await rm(path, { force: true });
    }
    return undefined;
  });
}
