import { existsSync } from 'node:fs';
import type { Unavailable } from '../../model/agent.ts';
import { messageOf } from '../../model/errors.ts';
import { interrupted, type Job, type Outcome, runnerSubject } from '../../model/job.ts';
import { oneLine, tail } from '../../model/text/text.ts';
import { readIfPresent } from '../../os/files.ts';
import type { JobFolder } from '../../store/job-folder.ts';
import { SlurmError, type SlurmJob } from './client.ts';

/** For a job that sbatch did not take. */
export function refusedOutcome(job: Job, error: unknown): Outcome {
  return unserved(job, error instanceof SlurmError && error.unreachable ? 'outage' : 'unknown', messageOf(error));
}

/** For a job that is gone from Slurm and left no result. Whatever befell it, the change is not to blame. */
export async function lostOutcome(
  job: Job,
  folder: JobFolder,
  last: SlurmJob | undefined,
  began: boolean,
): Promise<Outcome> {
  if (began) return interrupted(job, `${describeEnd(last)} and left no result`);
  if (!last && !existsSync(folder.submitted)) return { kind: 'lost' };
  if (last && last.state !== 'FAILED') return unserved(job, 'outage', `${describeEnd(last)} before it began`);
  return unserved(job, 'unknown', await whyItNeverBegan(last, folder.log));
}

/** A node that lacks the log's folder cannot even leave word of that. */
export async function whyItNeverBegan(last: SlurmJob | undefined, log: string): Promise<string> {
  const said = oneLine(tail((await readIfPresent(log)) ?? '', 280));
  return `${describeEnd(last)}${said ? `: ${said}` : ` without writing ${log}. Is that folder shared with the node?`}`;
}

function describeEnd(last: SlurmJob | undefined): string {
  if (!last) return 'its job is gone from Slurm';
  const end = last.phase === 'over' ? `ended as ${last.state}` : last.phase === 'queued' ? 'was requeued' : 'froze';
  return `Slurm job ${last.id} ${end}${last.node && ` on ${last.node}`}`;
}

function unserved({ runner = '' }: Job, cause: Unavailable['cause'], detail: string): Outcome {
  return { kind: 'unavailable', unavailable: { subject: runnerSubject(runner), cause, detail }, edited: false };
}
