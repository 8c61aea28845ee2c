import { hash } from 'node:crypto';
import type { ForgeSnapshot } from './forge.ts';

/** A short name for a JSON value. */
export function digest(value: unknown): string {
  return hash('sha256', JSON.stringify(value)).slice(0, 16);
}

/** Changes when the forge says something that a tick might act on. */
export function forgeDigest({ base, pulls }: ForgeSnapshot): string {
  const open = pulls.filter((pull) => pull.state === 'open' && !pull.fork).toSorted((a, b) => a.number - b.number);
  return digest([
    [base.sha, base.ci.state, base.ci.attempt],
    open.map((pull) => [
      pull.number,
      pull.head,
      pull.ci.state,
      pull.ci.attempt,
      pull.ci.onBase,
      pull.ci.appeared?.length,
      pull.mergeable,
      pull.queueCommit ?? pull.inMergeQueue,
    ]),
  ]);
}
