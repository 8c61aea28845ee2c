import { mkdir } from 'node:fs/promises';
import type { JobSpec } from '../engine/dispatch/job-spec.ts';
import { runningJobs } from '../engine/dispatch/jobs.ts';
import { removeJobScratch } from '../git/scratch.ts';
import { knownSecrets, valuesOf } from '../harness/secrets.ts';
import type { Job } from '../model/job.ts';
import type { Ledger } from '../model/ledger.ts';
import { formatDuration } from '../model/time.ts';
import { removeTree } from '../os/files.ts';
import { endTree, newMarker } from '../os/process/tree.ts';
import { makeIgnoredFolder, statePath } from '../os/state-folder.ts';
import { jobFolder } from '../store/job-folder.ts';
import { failsAfter, type JobContext, Stopped } from '../worker/context.ts';
import { openLog } from '../worker/supervisor/job-log.ts';

export interface Foreground extends Omit<JobSpec, 'job'> {
  /** The command that runs it. */
  name: 'doctor' | 'take' | 'check-plan';
  root: string;
  job: Pick<Job, 'work' | 'slot' | 'base'> & Partial<Pick<Job, 'agents'>>;
  signal?: AbortSignal;
}

/** A slot above those of all running jobs. */
export function spareSlot(ledger: Ledger): number {
  return Math.max(0, ...runningJobs(ledger).map(({ job }) => job.slot)) + 1;
}

/** Calls `run` with a job's context in this process, and ends every process that it starts. The ledger has no such job. */
export async function inForeground<T>(
  { name, root, job, signal, ...spec }: Foreground,
  run: (context: JobContext) => Promise<T>,
): Promise<T> {
  // Not among the jobs' folders, where one that no ledger knows means that the ledger was lost.
  const folder = { ...jobFolder(root, `${name}-${process.pid}`, statePath(root, name)), marker: newMarker() };
  await makeIgnoredFolder(statePath(root));
  await removeTree(folder.path);
  await mkdir(folder.artifacts, { recursive: true });
  const limit = spec.config.limits.job_timeout;
  const late = failsAfter(limit, `it ran past limits.job_timeout, ${formatDuration(limit)}`);
  const endProcesses = async (): Promise<boolean> => (await endTree({ marker: folder.marker, seen: [] })).length === 0;
  const context: JobContext = {
    root,
    spec: { ...spec, job: { agents: [], ...job, id: folder.id, started_at: Date.now() } },
    folder,
    log: openLog(folder.log, valuesOf(await knownSecrets(spec.config, root))),
    signal: signal ? AbortSignal.any([signal, late]) : late,
    endProcesses,
    runs: [],
    env: { [folder.marker]: '1' },
  };
  try {
    return await run(context);
  } catch (error) {
    throw inWords(error);
  } finally {
    await endProcesses();
    await removeJobScratch(spec.worktrees, folder.id);
  }
}

function inWords(error: unknown): unknown {
  const outcome = error instanceof Stopped ? error.outcome : undefined;
  if (outcome?.kind === 'unavailable') return new Error(outcome.unavailable.detail);
  return outcome?.kind === 'failed' ? new Error(outcome.reason) : error;
}
