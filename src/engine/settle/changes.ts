import type { Change } from '../../model/ledger.ts';
import { isSplit } from '../change/split.ts';
import { factsOf, listedTask, mayHaveMerged, pullOf } from '../change/state.ts';
import { endJob, hasRunningJob, isRunning, isWriter } from '../dispatch/jobs.ts';
import type { Draft } from '../draft.ts';
import { latest } from '../gates/evidence.ts';
import { isWithheld } from '../owner/stopped.ts';
import { behindForge, decisionOn, lastMerge, type Situation } from '../situation.ts';
import { finish, type Finishing } from './finish.ts';

/** Finds merges whose reply was lost or that were made by hand, and closes those changes if no job of theirs runs. */
export function settleMerges(draft: Draft<Finishing>): void {
  for (const change of draft.ledger.changes) {
    // A revert is recognised by the title that the task has when it merges.
    change.title = listedTask(draft, change)?.title ?? change.title;
    const pull = pullOf(draft, change);
    if (pull && change.pr === undefined) {
      change.pr = pull.number;
      change.url = pull.url;
    }
    if (pull?.state === 'merged' && !behindForge(draft)) {
      change.merged ??= { head: pull.head, commit: pull.mergeCommit, at: draft.now };
    }
    if (change.merged && !hasRunningJob(change)) draft.events.push(finish(draft.ledger, change, draft));
  }
}

/** Closes the other changes that are over. Returns the tasks of those whose last job has yet to end. */
export function closeChanges(draft: Draft<Finishing>): Set<string> {
  const ending = new Set<string>();
  for (const change of draft.ledger.changes) {
    const over = whyOver(draft, change);
    if (over === undefined) continue;

    for (const job of change.jobs.filter(isRunning)) {
      // An agent whose change was merged under it may be writing something worth keeping.
      if (!isWriter(job) || (over !== 'merged' && over !== 'done')) endJob(draft, { job, change }, 'cancelled');
    }
    if (hasRunningJob(change)) {
      ending.add(change.task);
      draft.waits.push({ task: change.task, reason: 'running', detail: 'its last job is ending' });
      continue;
    }
    // Once it is closed, nothing would take it out of that queue.
    const pull = pullOf(draft, change);
    if (over !== 'merged' && pull?.inMergeQueue) {
      if (!isWithheld(draft.ledger, change))
        draft.actions.push({ kind: 'dequeue', task: change.task, sha: pull.head, pr: pull.number });
      ending.add(change.task);
      draft.waits.push({ task: change.task, reason: 'ci', detail: "it is leaving the forge's merge queue" });
      continue;
    }
    const { head, landed } = factsOf(draft, change);
    // A tracker's task that is closed before any of its work is committed has shipped nothing.
    const written =
      change.tracker === undefined || change.adopted !== undefined || latest(change, 'done') !== undefined;
    if (over === 'done' && written && landed && head !== undefined && head !== change.base)
      change.merged = { head, at: draft.now };
    draft.events.push(finish(draft.ledger, change, draft));
  }
  return ending;
}

function whyOver(
  situation: Situation,
  change: Change,
): 'merged' | 'cancelled' | 'done' | 'needless' | 'split' | undefined {
  if (change.merged) return 'merged';
  // Without the forge's word, a change that it has merged would be taken for one that was dropped.
  if (!situation.snapshot || behindForge(situation)) return undefined;
  if (decisionOn(situation.ledger, change.task)?.cancelled) return 'cancelled';
  if (change.repairs !== undefined) {
    const landed = factsOf(situation, change).landed && !mayHaveMerged(situation, change);
    return situation.base.state === 'green' || landed ? 'needless' : undefined;
  }
  if (change.reverts && lastMerge(situation.ledger, change.reverts.task)?.reverted) return 'needless';
  if (listedTask(situation, change)?.status === 'done') return 'done';
  return isSplit(situation, change.task) ? 'split' : undefined;
}
