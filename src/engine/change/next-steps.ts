import { isGateWork } from '../../model/job.ts';
import type { Change } from '../../model/ledger.ts';
import { MINUTE } from '../../model/time.ts';
import { needsRetest } from '../base/health.ts';
import { isRunning, isWriter } from '../dispatch/jobs.ts';
import { prerequisites } from '../dispatch/prerequisites.ts';
import { runningDelay } from '../dispatch/runners.ts';
import { describeOutcome } from '../explain/job-words.ts';
import { forgeObjection, forgeQueueDelay } from '../gates/ci.ts';
import { latest, sameChange } from '../gates/evidence.ts';
import { firstFailure, firstPending } from '../gates/table.ts';
import { stopDelay } from '../owner/stopped.ts';
import { revisionStep } from '../people/requests.ts';
import type { Situation } from '../situation.ts';
import type { Survey } from '../stack/footing.ts';
import { stackOf } from '../stack/stack.ts';
import { draftStep, earlyUpdate, stackedStep } from '../stack/steps.ts';
import { backoffDelay, deliveryTrouble } from '../troubles.ts';
import { changeBlocker, failedInSetup } from './failures/blockers.ts';
import { fixStep, waitForRepair, wasFixed } from './failures/fix.ts';
import type { ChangeState, ChangeWithHead } from './state.ts';
import { start, type Step, wait } from './step.ts';
import { stepWithoutAgent } from './without-agent.ts';

/**
 * `working`: it is not fit to merge. `testing`: it is, once what now runs on its head has passed, so it keeps a place
 * at the front. `ready`: it has passed every gate but those of the queue's front.
 */
export type Progress = { stage: 'working' | 'testing'; steps: Step[] } | { stage: 'ready'; state: ChangeWithHead };

/** A change's way from its first job to the merge queue. The first rung that is not met decides. */
export function nextSteps(situation: Situation, state: ChangeState, survey?: Survey): Progress {
  const { change, facts, pull } = state;
  const stopped = stopDelay(situation, change.task);
  if (stopped) return working(wait(stopped));
  const writer = change.jobs.find((job) => isRunning(job) && isWriter(job));
  if (writer) {
    const stage = writer.work.kind === 'update' && !writer.work.foreign ? 'testing' : 'working';
    return { stage, steps: [wait(runningDelay(situation, writer))] };
  }
  const blocker = changeBlocker(situation, state);
  if (blocker) return working(wait(blocker));
  if (pull?.inMergeQueue) return testing(wait(forgeQueueDelay(situation, state)));
  const backoff = backoffDelay(deliveryTrouble(situation.ledger, change), change.task, situation.now);
  if (backoff) return working(wait(backoff));

  const withoutAgent = stepWithoutAgent(change);
  if (withoutAgent) return working(withoutAgent);

  const { head, remote } = facts;
  const drafted = change.adopted !== undefined || latest(change, 'done') !== undefined;
  if (!drafted) return working(implementStep(situation, state));
  const conflict = head !== undefined && conflictStep(situation, { ...state, head });
  if (conflict) return working(conflict);
  if (facts.remoteAhead && remote !== undefined) {
    return working(start({ kind: 'update', sha: head, onto: remote, foreign: true }));
  }
  const stack = stackOf(situation, change);
  if (stack && head !== undefined) return working(stackedStep(situation, { ...state, head }, stack, survey));
  const revision = head !== undefined && revisionStep(situation.config, change, head);
  if (revision) return working(revision);
  if (head !== undefined) return gateSteps(situation, { ...state, head });
  if (change.adopted) return working(wait({ reason: 'forge', detail: `waiting to fetch ${change.adopted.branch}` }));
  return working(implementStep(situation, state));
}

/** Takes a head through the table of gates, stage by stage. */
function gateSteps(situation: Situation, state: ChangeWithHead): Progress {
  const { change, task, head } = state;
  const failure = firstPending('screen', situation, state) ?? firstFailure(situation, state);
  // A failure that is being run again is not yet the change's own, so it keeps its place.
  if (failure) return failure.kind === 'start' && failure.work.kind === 'verify' ? testing(failure) : working(failure);

  const publish: Step = { kind: 'publish', sha: head };
  const published = isPublished(situation, state);
  const local = firstPending('local', situation, state);
  if (local) {
    // An update adds nothing of the change's own to what was cleared for pushing, so CI may run beside the checks.
    const updated = change.pushed !== undefined && sameChange(change, head).includes(change.pushed.sha);
    if (!updated || local.kind !== 'start' || !isGateWork(local.work))
      return working(earlyUpdate(situation, state, local) ?? local);
    return published ? testing(local) : testing(local, publish);
  }

  const review = firstPending('review', situation, state);
  if (!published) return review ? working(wasFixed(change) ? review : publish) : testing(publish);
  const unreviewed = forgeObjection(situation, state) ?? review;
  if (unreviewed) return working(unreviewed);

  const forge = firstPending('forge', situation, state);
  if (forge) return forge.kind === 'wait' && forge.delay.remedy === undefined ? testing(forge) : working(forge);
  // A prerequisite may have been added, or reverted, since the task started.
  const unmet = prerequisites(situation, task);
  if (unmet) return working(wait(unmet));
  const owner = firstPending('owner', situation, state);
  return owner ? working(earlyUpdate(situation, state, owner) ?? owner) : { stage: 'ready', state };
}

/** A real conflict is one that the orchestrator's own update has met on this very head. */
function conflictStep(situation: Situation, state: ChangeWithHead): Step | undefined {
  const conflict = latest(state.change, 'conflict', (work) => work.kind === 'update' && work.sha === state.head);
  if (conflict?.job.work.kind !== 'update' || conflict.job.work.on) return undefined;
  const { foreign, onto } = conflict.job.work;
  // A newer push comes first: it may be the owner's own resolution.
  if (foreign ? state.facts.remote !== onto : state.facts.remoteAhead) return undefined;
  return fixStep(situation, state, 'rebase', {
    summary: describeOutcome(conflict),
    onto: foreign ? onto : situation.git.tip,
    clash: foreign ? undefined : { soundAt: state.head },
  });
}

/** With no branch yet, the work begins on today's base, which may have lost a prerequisite since the dispatch. */
function implementStep(situation: Situation, state: ChangeState): Step {
  const { change, facts } = state;
  const stack = stackOf(situation, change);
  const step = stack || facts.head === undefined ? draftStep(situation, state, stack) : start({ kind: 'implement' });
  return step.kind === 'wait' ? step : (setupStep(situation, change) ?? retestStep(situation, change) ?? step);
}

/** Setup that fails in a new worktree is not tried again until the base is known to pass it. */
function setupStep(situation: Situation, change: Change): Step | undefined {
  const { tip, base } = situation.git;
  const last = change.jobs.at(-1);
  if (last?.base !== tip || !failedInSetup(last.result?.outcome) || situation.ledger.base.green.includes(tip))
    return undefined;
  if (situation.base.state === 'red') return waitForRepair(situation);
  return wait({ reason: 'base-check', detail: `setup failed; seeing whether ${base} fails too` });
}

/** A repair that found nothing to mend is not asked again until the base has failed afresh. */
function retestStep(situation: Situation, change: Change): Step | undefined {
  if (change.repairs === undefined || !needsRetest(situation)) return undefined;
  return wait({ reason: 'base-check', detail: `nothing was mended; seeing whether ${situation.git.base} still fails` });
}

function isPublished({ snapshot, now }: Situation, { change, facts, head, pull }: ChangeWithHead): boolean {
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
