import { realpath, rm, stat } from 'node:fs/promises';
import { dirname, relative, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { BRANCH_PREFIX } from '../model/branches.ts';
import { SECOND } from '../model/time.ts';
import { unlessMissing } from '../os/files.ts';

/** git holds a lock for milliseconds, and does not write down who holds it. */
const DEAD_AFTER = 30 * SECOND;

/** The lock file that a git command says was in its way. */
export function lockInTheWay(dir: string, stderr: string): string | undefined {
  const path = /Unable to create '(.+\.lock)': File exists/.exec(stderr)?.[1];
  return path && resolve(dir, path);
}

/** Waits for a lock file to go, and removes it if a killed git has left it. */
export async function outlastLock(lock: string): Promise<void> {
  const began = Date.now();
  for (let file; (file = await unlessMissing(stat(lock))); await sleep(100)) {
    if (Date.now() - Math.min(file.mtimeMs, began) > DEAD_AFTER) await rm(lock, { force: true });
  }
}

/** Whether a lock in the owner's repository is on a task's branch or on something fetched. */
export async function isOnOurRef(lock: string, commonDir: string): Promise<boolean> {
  const folder = await unlessMissing(realpath(dirname(lock)));
  if (folder === undefined) return false;
  const place = `${relative(await realpath(commonDir), folder).replaceAll('\\', '/')}/`;
  return [`refs/heads/${BRANCH_PREFIX}`, 'refs/remotes/', 'refs/orchestrator/'].some((ours) => place.startsWith(ours));
}
