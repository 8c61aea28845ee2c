import type { Config } from '../../config/config.ts';
import { digest } from '../../model/digest.ts';
import type { Diff, Job, Outcome, OutcomeOf, Work } from '../../model/job.ts';
import type { Change } from '../../model/ledger.ts';

/** An outcome, with the job that gave it. */
export type Evidence<Kind extends Outcome['kind']> = OutcomeOf<Kind> & { job: Job };

/** `head`, and the heads that it came from by the orchestrator's own updates, for as long as its own patch was the same. */
export function sameChange(change: Pick<Change, 'jobs'>, head: string): string[] {
  return updatedFrom(change, head, ({ altered }) => altered === undefined);
}

/** `head`, and the heads that it came from by nothing but the orchestrator's own conflict-free updates. */
export function updatedFrom(
  change: Pick<Change, 'jobs'>,
  head: string,
  counts: (update: OutcomeOf<'updated'>) => boolean = () => true,
): string[] {
  const heads = [head];
  for (const { work, result } of change.jobs.toReversed()) {
    const updated =
      result?.outcome.kind === 'updated' && result.outcome.head === heads.at(-1) && counts(result.outcome);
    if (updated && work.kind === 'update' && !work.foreign && work.sha !== undefined) heads.push(work.sha);
  }
  return heads;
}

/**
 * `sha`, and the commits that have its tree: what it was before it moved to a start with the same files, and in the merge
 * train its candidates, and updates that came out as one.
 */
export function sameTree({ jobs }: Pick<Change, 'jobs'>, sha: string): string[] {
  const restacked = jobs.some(({ start }) => start)
    ? updatedFrom({ jobs }, sha, (moved) => moved.sameTree === true)
    : [sha];
  if (!jobs.some(({ work }) => work.kind === 'candidate')) return restacked;
  const trees = new Map<string, string | undefined>();
  for (const { result } of jobs) {
    const outcome = result?.outcome;
    if (outcome?.kind === 'built') trees.set(outcome.commit, outcome.tree);
    if (outcome?.kind === 'updated') trees.set(outcome.head, outcome.tree);
  }
  const tree = trees.get(sha);
  if (tree === undefined) return restacked;
  return [...new Set([...[...trees.keys()].filter((commit) => trees.get(commit) === tree), ...restacked])];
}

export function latest<Kind extends Outcome['kind']>(
  { jobs }: Pick<Change, 'jobs'>,
  kind: Kind,
  about: (work: Work) => boolean = () => true,
): Evidence<Kind> | undefined {
  const job = jobs.findLast(({ work, result }) => result?.outcome.kind === kind && about(work));
  return job && ({ ...job.result?.outcome, job } as Evidence<Kind>);
}

/** What the last verify of any of these commits found the change to do, whether or not it passed. */
export function diffAt(change: Change, commits: string[]): Diff | undefined {
  return latest(change, 'checked', (work) => work.kind === 'verify' && commits.includes(work.sha))?.diff;
}

export function checksKey(config: Config): string {
  return digest(checksAsRun(config));
}

/** A check that failed for want of a folder must run again once the sandbox allows it. With none, stored keys still match. */
export function checksAsRun({ checks, sandbox, siblings }: Config): unknown {
  const run = sandbox ? [checks, { ...sandbox, required: undefined }] : checks;
  return siblings.length > 0 ? [run, siblings] : run;
}
