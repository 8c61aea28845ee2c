// What the owner reads of a change before approving it, in the terminal and on the dashboard.
import { isFinding } from '../../model/audit.ts';
import { isGateWork } from '../../model/job.ts';
import type { Change } from '../../model/ledger.ts';
import { protectedBy } from '../../model/path-kinds.ts';
import { factsOf } from '../change/state.ts';
import { needsOwner } from '../gates/audit.ts';
import { latest } from '../gates/evidence.ts';
import { lastEvidence } from '../gates/gate.ts';
import { reviewGate } from '../gates/review.ts';
import type { View } from '../ports.ts';
import { stackOf } from '../stack/stack.ts';
import type { World } from '../world.ts';

/** `diff --json` prints it as it is. */
export interface ReviewView {
  /** The commit that the reviewer read. */
  sha: string;
  /** False when the change has been edited since. */
  current: boolean;
  signed_off: boolean;
  /** Who said so, and a BLOCK's reason. */
  verdict: string;
  /** The reviewer's own words. */
  findings: string;
}

/** The range, for `git diff`, of a change's own patch at one of its commits: without the base, or what it is stacked on. */
export function ownRange(world: Pick<World, 'git'>, change: Change, sha: string): string {
  return `${startOf(world, change, sha)}...${sha}`;
}

/** An earlier commit may have had another start, which the jobs on that commit have recorded. */
export function startOf(world: Pick<World, 'git'>, change: Change, sha: string): string {
  const job = change.jobs.find(({ work }) => isGateWork(work) && work.sha === sha);
  const present = job && sha !== factsOf(world, change).head ? undefined : stackOf(world, change)?.start?.commit;
  return present ?? job?.start ?? world.git.tip;
}

/** The review of this commit of a change, or else its last. */
export function reviewOf(change: Change, sha: string): ReviewView | undefined {
  const own = lastEvidence(reviewGate, change, sha);
  const review = own ?? latest(change, 'reviewed');
  if (review?.job.work.kind !== 'review') return undefined;
  const { signedOff, reason, findings = '' } = review;
  return {
    sha: review.job.work.sha,
    current: own !== undefined,
    signed_off: signedOff,
    verdict: `${reviewGate.describeEvidence(review)}${signedOff ? '' : `: ${reason}`}`,
    findings: findings.trim(),
  };
}

/** The files of a change whose edits only the owner may allow. */
export function guardedIn({ world }: View, change: Pick<Change, 'jobs'>): (path: string) => boolean {
  const {
    deletedTests = [],
    skips = [],
    submodules = [],
    linked = [],
    dropped = [],
    revived = [],
    audit,
  } = latest(change, 'checked')?.diff ?? {};
  const answers = [...(audit?.answers ?? []), ...(latest(change, 'audited')?.answers ?? [])];
  const held = answers.filter((answer) => isFinding(answer) && needsOwner(answer, world.config));
  const named = new Set([
    ...deletedTests,
    ...skips,
    ...submodules,
    ...linked,
    ...dropped,
    ...revived,
    ...held.flatMap(({ files }) => files),
  ]);
  const isProtected = protectedBy(world.config.protected);
  return (path) => named.has(path) || isProtected(path);
}
