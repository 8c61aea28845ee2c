import type { Failure, Work } from '../../../model/job.ts';
import type { Change } from '../../../model/ledger.ts';
import type { ChangeWithHead } from '../state.ts';

// A clash is a failure that the base caused by moving: a conflict with it, or a gate that passed until it was merged in.

export function mendsClash(work: Work): boolean {
  return work.kind === 'fix' && work.failure.clash !== undefined;
}

/** Whether a fixer was sent for a gate that it failed once the base was merged in, and did not find it a flake. */
export function brokeOnOthers({ jobs }: Change): boolean {
  return jobs.some(
    ({ work, result }) =>
      work.kind === 'fix' && work.cause !== 'rebase' && mendsClash(work) && result?.outcome.kind !== 'unchanged',
  );
}

/** The clash, if the head has come by nothing but merges of the base from one that `passed`. */
export function clashSince({ change, head }: ChangeWithHead, passed: (sha: string) => boolean): Failure['clash'] {
  const soundAt = beforeMerges(change, head).find(passed);
  return soundAt === undefined ? undefined : { soundAt };
}

/** Newest first. A rebaser's merge counts: what git could not join often fails the checks too. */
function beforeMerges({ jobs }: Change, head: string): string[] {
  const heads = [head];
  for (const { work, result } of jobs.toReversed()) {
    if (!result || !('head' in result.outcome) || result.outcome.head !== heads.at(-1)) continue;
    const merges = work.kind === 'update' ? !work.foreign : work.kind === 'fix' && work.cause === 'rebase';
    if (merges && 'sha' in work && work.sha !== undefined) heads.push(work.sha);
  }
  return heads.slice(1);
}
