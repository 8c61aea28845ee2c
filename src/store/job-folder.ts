import { mkdir, open } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { JobSpec } from '../engine/dispatch/job-spec.ts';
import { digest } from '../model/digest.ts';
import type { JobResult } from '../model/job.ts';
import { MINUTE, SECOND } from '../model/time.ts';
import { createExclusive, unlessMissing, writeAtomic } from '../os/files.ts';
import { ownIdentity } from '../os/process-identity.ts';
import { MARKER_PREFIX } from '../os/process-tree.ts';
import { statePath } from '../os/state-folder.ts';

/** A supervisor touches its claim every second. One that has not for this long is frozen, or the machine was asleep. */
const FROZEN_AFTER = 30 * MINUTE;

/** The files through which a tick and a job meet. */
export interface JobFolder {
  id: string;
  path: string;
  spec: string;
  log: string;
  result: string;
  artifacts: string;
  /** The process that a tick spawned, known before it has claimed the folder. */
  spawned: string;
  /** Slurm's id for it, once sbatch has answered. */
  submitted: string;
  /** Tells a supervisor on another host that a tick is ending it: `cancelled` or `lost`. */
  ending: string;
  /** The supervisor that won the folder. It keeps touching this file while it runs. */
  claim: string;
  /** The job's processes as last seen. */
  processes: string;
  /** Has a note from each process that waits for a lock. */
  waits: string;
  /** The environment variable that all of the job's processes carry. */
  marker: string;
}

export function jobFolder(root: string, id: string): JobFolder {
  const path = statePath(root, 'jobs', id);
  return {
    id,
    path,
    spec: join(path, 'spec.json'),
    log: join(path, 'log'),
    result: join(path, 'result.json'),
    artifacts: join(path, 'artifacts'),
    spawned: join(path, 'spawned.json'),
    submitted: join(path, 'slurm-id'),
    ending: join(path, 'ending'),
    claim: join(path, 'claim.json'),
    processes: join(path, 'processes.json'),
    waits: join(path, 'waits'),
    marker: MARKER_PREFIX + digest(path),
  };
}

export async function writeSpec(folder: JobFolder, spec: JobSpec): Promise<void> {
  await mkdir(folder.artifacts, { recursive: true });
  await writeAtomic(folder.spec, JSON.stringify(spec, undefined, 2));
}

/** True for exactly one process, ever. */
export async function claimFolder(folder: JobFolder): Promise<boolean> {
  return createExclusive(folder.claim, JSON.stringify(ownIdentity()));
}

/** When the claim was last touched. It is opened, since NFS answers a plain stat from its cache. */
export async function lastPulse(folder: JobFolder): Promise<number | undefined> {
  const claim = await unlessMissing(open(folder.claim));
  return claim && (await claim.stat().finally(() => claim.close())).mtimeMs;
}

/** Whether the claim is still being touched. That holds across hosts, whatever their clocks say. */
export async function showsLife(folder: JobFolder): Promise<boolean> {
  const before = await lastPulse(folder);
  for (const end = performance.now() + 3 * SECOND; performance.now() < end;) {
    await sleep(100);
    if ((await lastPulse(folder)) !== before) return true;
  }
  return false;
}

export async function isFrozen(folder: JobFolder): Promise<boolean> {
  // After a sleep, a healthy supervisor shows itself within a second.
  return Date.now() - ((await lastPulse(folder)) ?? Date.now()) > FROZEN_AFTER && !(await showsLife(folder));
}

/** The first result stands. */
export async function writeResult(folder: JobFolder, result: JobResult): Promise<void> {
  await createExclusive(folder.result, JSON.stringify(result, undefined, 2));
}
