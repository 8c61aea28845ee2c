import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { digest } from '../model/digest.ts';
import type { JobResult } from '../model/job.ts';
import type { JobSpec } from '../model/job-spec.ts';
import { createExclusive, writeAtomic } from '../os/files.ts';
import { ownIdentity } from '../os/process-identity.ts';
import { MARKER_PREFIX } from '../os/process-tree.ts';
import { statePath } from '../os/state-folder.ts';

/** The files through which a tick and a job meet. */
export interface JobFolder {
  path: string;
  spec: string;
  log: string;
  result: string;
  artifacts: string;
  /** The process that a tick spawned, known before it has claimed the folder. */
  spawned: string;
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
    path,
    spec: join(path, 'spec.json'),
    log: join(path, 'log'),
    result: join(path, 'result.json'),
    artifacts: join(path, 'artifacts'),
    spawned: join(path, 'spawned.json'),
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

/** The first result stands. */
export async function writeResult(folder: JobFolder, result: JobResult): Promise<void> {
  await createExclusive(folder.result, JSON.stringify(result, undefined, 2));
}
