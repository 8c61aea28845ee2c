import { tryGit } from '../../git/git.ts';
import type { Checkout } from '../../git/remote.ts';
import type { Pull, TrackedChange } from '../../model/forge.ts';

export function isPullOf(change: TrackedChange, pull: Pick<Pull, 'number' | 'branch' | 'fork'>): boolean {
  return change.number === undefined ? pull.branch === change.branch && !pull.fork : pull.number === change.number;
}

/**
 * Whether a merged pull request is a change whose number was never recorded. Branch names are used again, so it must
 * have been cut from `since` or later, and merged after it.
 */
export async function mergedSince(
  { root }: Checkout,
  change: TrackedChange,
  pull: Pick<Pull, 'number' | 'branch' | 'fork' | 'head' | 'mergeCommit'>,
): Promise<boolean> {
  const contains = async (commit: string, ancestor: string): Promise<boolean> =>
    (await tryGit(root, ['merge-base', '--is-ancestor', ancestor, commit])).code === 0;
  if (!pull.mergeCommit || !isPullOf(change, pull)) return false;
  return (await contains(pull.head, change.since)) && !(await contains(change.since, pull.mergeCommit));
}
