import type { Layer } from '../../model/job.ts';
import { changeBlocker, taskBlocker } from '../change/failures/blockers.ts';
import { type ChangeState, changeState, type ChangeWithHead } from '../change/state.ts';
import { stepWithoutAgent } from '../change/without-agent.ts';
import { isRunning, isWriter, runningUpdate } from '../dispatch/jobs.ts';
import { latest, sameChange } from '../gates/evidence.ts';
import { evidenceFor } from '../gates/gate.ts';
import { misleadsOthers, protectedGate } from '../gates/holds.ts';
import { firstFailure, firstPending } from '../gates/table.ts';
import { verifyGate } from '../gates/verify.ts';
import { restraintVerb } from '../owner/renamed-tasks.ts';
import { unanswered } from '../people/requests.ts';
import { decisionOn, type Situation } from '../situation.ts';

/**
 * A change's own patch, if the change is sound: verified, screened, audited and signed off, so that it waits only for CI,
 * the queue, the hardware or an approval. It stays sound while the same patch is tested again on a newer base.
 */
export function soundLayer(situation: Situation, state: ChangeState): Layer | undefined {
  const { change, facts } = state;
  const head = runningUpdate(change) ?? facts.head;
  if (head === undefined || isRestrained(situation, change.task) || changeBlocker(situation, state)) return undefined;
  if (willBeEdited(situation, { ...state, head })) return undefined;
  for (const sha of sameChange(change, head)) {
    const verify = evidenceFor(verifyGate, { ...state, head: sha }, situation.config);
    // Evidence that came from another commit with this tree was measured from another start.
    if (!verify?.diff?.screened || !('sha' in verify.job.work) || verify.job.work.sha !== sha) continue;
    const verified = { ...state, head: sha };
    const isSound =
      verify.pass && hasPassedOwnGates(situation, verified, head) && !misleadsOthers(situation, verified, head);
    return isSound ? { task: change.task, from: verify.diff.base, head: sha } : undefined;
  }
  return undefined;
}

/** Whether an unfinished task gets no further until the owner does more than approve it. */
export function isStuck(situation: Situation, id: string): boolean {
  const task = situation.tasks.get(id);
  if (task?.status === 'done') return false;
  if (task?.status !== 'open' || isRestrained(situation, id)) return true;
  const change = situation.ledger.changes.find((open) => open.task === id);
  if (!change) return taskBlocker(task, situation.config) !== undefined;
  const state = changeState(situation, change);
  if (changeBlocker(situation, state)) return true;
  const { head } = state.facts;
  const failure = head === undefined ? undefined : firstFailure(situation, { ...state, head });
  return failure?.kind === 'wait' && failure.delay.remedy !== undefined;
}

function isRestrained({ ledger }: Situation, task: string): boolean {
  const decision = decisionOn(ledger, task);
  return decision !== undefined && restraintVerb(decision) !== undefined;
}

function willBeEdited(situation: Situation, state: ChangeWithHead): boolean {
  const { change, facts, head } = state;
  return (
    change.merged !== undefined ||
    facts.remoteAhead ||
    change.jobs.some((job) => isRunning(job) && isWriter(job) && (job.work.kind !== 'update' || job.work.foreign)) ||
    unanswered(change).length > 0 ||
    stepWithoutAgent(change) !== undefined ||
    latest(change, 'conflict', (work) => work.kind === 'update' && work.sha === head) !== undefined ||
    firstFailure(situation, state) !== undefined
  );
}

function hasPassedOwnGates(situation: Situation, verified: ChangeWithHead, head: string): boolean {
  return (
    !firstPending('screen', situation, { ...verified, head }) &&
    !firstPending('screen', situation, verified) &&
    !firstPending('local', situation, verified, protectedGate) &&
    protectedGate.pending(situation, verified)?.kind !== 'start' &&
    !firstPending('review', situation, verified)
  );
}
