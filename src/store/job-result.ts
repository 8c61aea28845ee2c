import { existsSync } from 'node:fs';
import { resolveRef } from '../git/commits.ts';
import { type JobResult, jobResultSchema } from '../model/job.ts';
import { readJsonIfWhole } from '../os/files.ts';
import type { JobFolder, Move } from './job-folder.ts';

/** A result that cannot be read proves nothing, so the job counts as lost. */
export async function readResult(folder: JobFolder): Promise<JobResult | undefined> {
  const path = [folder.result, folder.kept.result].find((one) => existsSync(one));
  if (path === undefined) return undefined;
  const parsed = jobResultSchema.safeParse(await readJsonIfWhole(path));
  const result = parsed.data ?? { outcome: { kind: 'lost' }, ended_at: Date.now(), runs: [] };
  return result.outcome.kind === 'updated'
    ? result
    : { ...result, outcome: (await madeMove(folder)) ?? result.outcome };
}

/** An update that was cut short after its branch had moved is done. Its review and its approval carry over by this outcome alone. */
async function madeMove(folder: JobFolder): Promise<Move['outcome'] | undefined> {
  const move = await readJsonIfWhole<Move>(folder.move);
  return move && (await resolveRef(folder.root, `refs/heads/${move.branch}`)) === move.outcome.head
    ? move.outcome
    : undefined;
}
