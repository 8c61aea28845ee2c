import { existsSync } from 'node:fs';
import { type JobResult, jobResultSchema } from '../model/job.ts';
import { readJsonIfWhole } from '../os/files.ts';
import type { JobFolder } from './job-folder.ts';

/** A result that cannot be read proves nothing, so the job counts as lost. */
export async function readResult(folder: JobFolder): Promise<JobResult | undefined> {
  const path = [folder.result, folder.kept.result].find((one) => existsSync(one));
  if (path === undefined) return undefined;
  const parsed = jobResultSchema.safeParse(await readJsonIfWhole(path));
  return parsed.data ?? { outcome: { kind: 'lost' }, ended_at: Date.now(), runs: [] };
}
