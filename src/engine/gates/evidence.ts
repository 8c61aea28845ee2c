import type { Config } from '../../config/config.ts';
import { digest } from '../../model/digest.ts';
import type { Job, Outcome, OutcomeOf, Work } from '../../model/job.ts';
import type { Change } from '../../model/ledger.ts';

/** An outcome, with the job that gave it. */
export type Evidence<Kind extends Outcome['kind']> = OutcomeOf<Kind> & { job: Job };

/** `head`, and the heads that it came from by nothing but the orchestrator's own conflict-free updates. */
export function sameChange(change: Pick<Change, 'jobs'>, head: string): string[] {
  const heads = [head];
  for (const { work, result } of change.jobs.toReversed()) {
    const updated = result?.outcome.kind === 'updated' && result.outcome.head === heads.at(-1);
    if (updated && work.kind === 'update' && !work.foreign && work.sha !== undefined) heads.push(work.sha);
  }
  return heads;
}

/** `sha`, and the commits of the merge train that have its tree: its candidates, and updates that came out as one. */
export function sameTree({ jobs }: Pick<Change, 'jobs'>, sha: string): string[] {
  const made = jobs.flatMap(({ result }) => (result && 'tree' in result.outcome ? [result.outcome] : []));
  if (!made.some(({ kind }) => kind === 'built')) return [sha];
  const commitOf = (outcome: (typeof made)[number]): string => ('commit' in outcome ? outcome.commit : outcome.head);
  const tree = made.find((outcome) => commitOf(outcome) === sha)?.tree;
  const twins = made.filter((outcome) => tree !== undefined && outcome.tree === tree).map(commitOf);
  return [...new Set([sha, ...twins])];
}

export function latest<Kind extends Outcome['kind']>(
  { jobs }: Pick<Change, 'jobs'>,
  kind: Kind,
  about: (work: Work) => boolean = () => true,
): Evidence<Kind> | undefined {
  const job = jobs.findLast(({ work, result }) => result?.outcome.kind === kind && about(work));
  return job && ({ ...job.result?.outcome, job } as Evidence<Kind>);
}

export function checksKey(config: Config): string {
  return digest(checksAsRun(config));
}

/** A check that failed for want of a folder must run again once the sandbox allows it. With none, stored keys still match. */
export function checksAsRun({ checks, sandbox }: Config): unknown {
  return sandbox ? [checks, sandbox] : checks;
}
