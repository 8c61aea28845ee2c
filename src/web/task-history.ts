import type { JobSpec } from '../engine/dispatch/job-spec.ts';
import { isLease } from '../engine/dispatch/leases.ts';
import type { World } from '../engine/world.ts';
import { tryGit } from '../git/git.ts';
import type { Job } from '../model/job.ts';
import type { Event } from '../model/plan.ts';
import { readJsonIfWhole } from '../os/files.ts';
import { leaseResult } from '../runner/lease.ts';
import { jobFolder } from '../store/job-folder.ts';
import { readResult } from '../store/job-result.ts';

/** A task's jobs, oldest first. The ledger forgets those of a finished change, but its events still name their folders. */
export async function jobsOf(root: string, world: World, task: string, events: Event[]): Promise<Job[]> {
  const recorded = (world.ledger.changes.find((change) => change.task === task)?.jobs ?? []).map((job) => {
    const seen = world.jobs.get(job.id);
    return seen?.state === 'finished' ? { ...job, result: seen.result } : job;
  });
  const older = new Set(events.flatMap(({ job }) => job ?? []));
  for (const { id } of recorded) older.delete(id);
  const specs = await Promise.all([...older].map((id) => readJob(root, id)));
  return [...specs.flatMap((spec) => spec?.job ?? []), ...recorded].toSorted((a, b) => a.started_at - b.started_at);
}

/** A job's spec, with its result if it has one. */
export async function readJob(root: string, id: string): Promise<JobSpec | undefined> {
  if (!/^[\w-]+$/.test(id)) return undefined;
  const folder = jobFolder(root, id);
  const spec = await readJsonIfWhole<JobSpec>(folder.spec);
  if (!spec) return undefined;
  const result = await (isLease(spec.job) ? leaseResult(root, spec.job, Date.now()) : readResult(folder));
  return { ...spec, job: { ...spec.job, result } };
}

/** What the open change does to the base, or else what the merged one did. */
export async function patchOf(
  root: string,
  { ledger, git }: World,
  task: string,
): Promise<{ sha: string; patch: string } | undefined> {
  const change = ledger.changes.find((open) => open.task === task);
  const sha = change
    ? git.branches.get(change.branch)?.head
    : ledger.finished.findLast((line) => line.task === task)?.commit;
  if (sha === undefined) return undefined;
  const range = change ? `${git.tip}...${sha}` : `${sha}^..${sha}`;
  const flags = ['--no-color', '--no-ext-diff', '--no-textconv', '--src-prefix=a/', '--dst-prefix=b/'];
  const { code, stdout } = await tryGit(root, ['diff', ...flags, range, '--']);
  return code === 0 && stdout !== '' ? { sha, patch: stdout } : undefined;
}
