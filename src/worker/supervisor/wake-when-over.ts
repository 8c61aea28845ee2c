import { basename } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { DAY, SECOND } from '../../model/time.ts';
import { listIfPresent } from '../../os/files.ts';
import { jobFolder, lastPulse } from '../../store/job-folder.ts';
import { wakeTick } from '../../store/wake.ts';

const POLL = 500;
const SILENCE = 30 * SECOND;

/**
 * Stands in on this machine for a job on another host: wakes a tick when the job ends, and once if it falls silent.
 * It only reads the folder, and nothing depends on it, since the next scheduled tick finds the same.
 */
export async function wakeWhenOver(root: string, id: string): Promise<void> {
  const folder = jobFolder(root, id);
  let pulse: number | undefined;
  let silence = 0;
  for (const end = Date.now() + DAY; Date.now() < end; await sleep(POLL)) {
    // NFS caches that a file is missing. Listing its folder asks the server.
    const files = await listIfPresent(folder.path);
    if (files.length === 0) return;
    if (files.includes(basename(folder.result))) return wakeTick(root, process.env);
    const latest = await lastPulse(folder);
    silence = latest !== undefined && latest === pulse ? silence + POLL : 0;
    pulse = latest;
    if (silence === SILENCE) await wakeTick(root, process.env);
  }
}
