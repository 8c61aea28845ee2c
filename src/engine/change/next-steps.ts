import { short } from '../../model/text.ts';
import { MINUTE } from '../../model/time.ts';
import { changeBlocker, backoffDelay } from './blockers.ts';
import { prerequisites } from '../dispatch/dispatch.ts';
import { decisionOn, type Draft } from '../draft.ts';
import { type EvidenceSet, evidenceFor, latest, sameChange, verifyKey } from '../gates/evidence.ts';
import { conflictStep, failureStep, setupStep } from './fix.ts';
import { forgeDelay, forgeObjection, forgeQueueDelay } from '../gates/ci.ts';
import { holdsOn, needsReview, wasFixed } from '../gates/protected.ts';
import { isRunning, isWriter } from '../dispatch/jobs.ts';
import { commandLine } from '../owner/command-line.ts';
import { runningDelay } from '../dispatch/runners.ts';
import { start, type Step, update, wait } from './step.ts';
import type { ChangeState, ChangeWithHead } from './state.ts';

/**
 * `working`: it is not fit to merge. `testing`: it is, once what now runs on its head has passed, so it keeps a place
 * at the front. `ready`: it has passed every gate but those of the queue's front.
 */
export type Progress =
  | { stage: 'working' | 'testing'; steps: Step[] }
  | { stage: 'ready'; subject: ChangeWithHead; evidence: EvidenceSet };

/** A change's way from its first job to the merge queue. The first rung that is not met decides. */
export function nextSteps(draft: Draft, subject: ChangeState): Progress {
  const { change, facts, pull } = subject;
  const writer = change.jobs.find((job) => isRunning(job) && isWriter(job));
  if (writer) {
    const stage = writer.work.kind === 'update' && !writer.work.foreign ? 'testing' : 'working';
    return { stage, steps: [wait(runningDelay(draft, writer))] };
  }
  const blocker = changeBlocker(draft, subject);
  if (blocker) return working(wait(blocker));
  if (pull?.inMergeQueue) return testing(wait(forgeQueueDelay(draft, subject)));
  const lastFailure = backoffDelay(change.lastFailure, change.task, draft.now);
  if (lastFailure) return working(wait(lastFailure));

  const { head, remote } = facts;
  const drafted = change.adopted !== undefined || latest(change, 'done') !== undefined;
  if (!drafted) return working(setupStep(draft, change) ?? start({ kind: 'implement' }));
  const conflict = head !== undefined && conflictStep(draft, { ...subject, head });
  if (conflict) return working(conflict);
  if (facts.remoteAhead && remote !== undefined) {
    return working(start({ kind: 'update', sha: head, onto: remote, foreign: true }));
  }
  if (head !== undefined) return gateSteps(draft, { ...subject, head });
  if (change.adopted) return working(wait({ reason: 'forge', detail: `waiting to fetch ${change.adopted.branch}` }));
  return working(start({ kind: 'implement' }));
}

function gateSteps(draft: Draft, subject: ChangeWithHead): Progress {
  const { config } = draft;
  const { change, task, head } = subject;
  const evidence = evidenceFor(subject, config);
  const failure = failureStep(draft, subject, evidence);
  if (failure) return working(failure);

  const publish: Step = { kind: 'publish', sha: head };
  const published = isPublished(draft, subject);
  const diff = evidence.verify?.diff;
  if (!diff) {
    const verify = start({ kind: 'verify', sha: head, key: verifyKey(config, task) });
    // An update adds nothing of the change's own to what was cleared for pushing, so CI may run beside verify.
    const updated = change.pushed !== undefined && sameChange(change, head).includes(change.pushed.sha);
    if (!updated) return working(verify);
    return published ? testing(verify) : testing(verify, publish);
  }
  if (!diff.marked) return working(update(head, draft.git.tip));

  const approve = commandLine('approve', change.task);
  const holds = evidence.approved ? [] : holdsOn(diff, config);
  if (holds.length > 0) {
    return working(wait({ reason: 'protected', detail: `${short(head)} ${holds.join(', and ')}`, command: approve }));
  }

  const unreviewed = !evidence.review && needsReview(subject, diff, config);
  const review = start({ kind: 'review', sha: head, key: task.fingerprint });
  if (!published) {
    if (unreviewed) return working(wasFixed(change) ? review : publish);
    return testing(publish);
  }
  const objection = forgeObjection(draft, subject);
  if (objection) return working(objection);
  if (unreviewed) return working(review);
  const delay = forgeDelay(draft, subject);
  if (delay) return delay.command === undefined ? testing(wait(delay)) : working(wait(delay));

  // A prerequisite may have been added, or reverted, since the task started.
  const unmet = prerequisites(draft, task);
  if (unmet) return working(wait(unmet));
  if (decisionOn(draft.ledger, change.task)?.held) {
    return working(wait({ reason: 'held', detail: 'held by the owner', command: commandLine('retry', change.task) }));
  }
  if (!config.merge.auto && !evidence.approved) {
    return working(
      wait({ reason: 'approval', detail: `${short(head)} is ready, and merge.auto is off`, command: approve }),
    );
  }
  return { stage: 'ready', subject, evidence };
}

function isPublished({ snapshot, now }: Draft, { change, facts, head, pull }: ChangeWithHead): boolean {
  if (change.pushed?.sha !== head || facts.remote !== head) return false;
  // A number that the forge does not know dates from another forge.
  return pull !== undefined || !snapshot || now - change.pushed.at < MINUTE;
}

function working(...steps: Step[]): Progress {
  return { stage: 'working', steps };
}

function testing(...steps: Step[]): Progress {
  return { stage: 'testing', steps };
}
