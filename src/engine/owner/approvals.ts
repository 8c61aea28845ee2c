import type { Change } from '../../model/ledger.ts';
import type { Wait } from '../../model/plan.ts';
import { factsOf } from '../change/state.ts';
import { isRunning, isWriter } from '../dispatch/jobs.ts';
import { lastEvidence } from '../gates/gate.ts';
import { wasHeld } from '../gates/holds.ts';
import { isApproved } from '../gates/owner.ts';
import { reviewGate } from '../gates/review.ts';
import { unanswered } from '../people/requests.ts';
import type { World } from '../world.ts';

/**
 * The commit that is worth the owner's reading and approval now, if any. That need not be the change's present wait:
 * approving the bottom of a stack sets the changes on it moving, while the owner is still reading them.
 */
export function commitToApprove(
  world: Pick<World, 'config' | 'git'>,
  change: Change,
  wait: Wait | undefined,
): string | undefined {
  const updating = runningOwnUpdate(change);
  const head = updating ?? factsOf(world, change).head;
  if (wait?.reason === 'approval' || wait?.reason === 'protected') return head;
  if (head === undefined || wait?.remedy || isApproved(change, head)) return undefined;
  if (world.config.merge.auto && !wasHeld(change, head, world.config)) return undefined;
  if (updating === undefined && change.jobs.some((job) => isRunning(job) && isWriter(job))) return undefined;
  return unanswered(change).length === 0 && isSignedOff(change, head) ? head : undefined;
}

export function isSignedOff(change: Change, head: string): boolean {
  const review = lastEvidence(reviewGate, change, head);
  return review !== undefined && (review.signedOff || review.job.overruled !== undefined);
}

/** The head that an update of ours began from, while that runs. It carries an approval of that head over. */
export function runningOwnUpdate({ jobs }: Change): string | undefined {
  const work = jobs.find((job) => isRunning(job) && job.work.kind === 'update')?.work;
  return work?.kind === 'update' && !work.foreign ? work.sha : undefined;
}
