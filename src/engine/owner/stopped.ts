import type { Change } from '../../model/ledger.ts';
import type { Delay, Wait } from '../../model/plan.ts';
import type { Remedy } from '../../model/remedy.ts';
import { short } from '../../model/text/text.ts';
import { factsOf, pullOf } from '../change/state.ts';
import { endJob, runningJobs } from '../dispatch/jobs.ts';
import type { Draft } from '../draft.ts';
import { awaitingApproval } from '../people/requests.ts';
import { decisionOn, type LedgerView, type Situation } from '../situation.ts';
import { restraintVerb } from './renamed-tasks.ts';

/** Why no job may run for a task that the owner has stopped or taken. */
export function stopDelay({ ledger, tasks }: Situation, task: string): Delay | undefined {
  const { stopped, taken } = decisionOn(ledger, task) ?? {};
  if (!stopped && !taken) return undefined;
  const change = ledger.changes.find((open) => open.task === task);
  if (taken) {
    const detail = `taken by the owner${change ? `, in ${change.worktree}` : ''}`;
    return { reason: 'taken', detail, remedy: { verb: 'hand-back', task } };
  }
  const remedy: Remedy = { verb: 'release', task };
  const reverted = change ? undefined : ledger.finished.findLast((line) => line.task === task)?.reverted;
  if (!reverted) return { reason: 'stopped', detail: 'stopped by the owner', remedy };
  const why = reverted.reason === undefined ? '' : ` (${reverted.reason})`;
  const { listedAsDone, file } = tasks.get(task) ?? {};
  const first = listedAsDone ? `. First reopen it in ${file || 'its tracker'}, which still lists it as done` : '';
  return {
    reason: 'reopened',
    detail: `${short(reverted.commit)} was reverted${why}. It will not run again by itself${first}`,
    remedy,
  };
}

/** `stop` and `take` end a task's jobs themselves. This is for when the command died before it could. */
export function endStoppedJobs(draft: Draft): void {
  for (const owned of runningJobs(draft.ledger)) {
    if (owned.change && stopDelay(draft, owned.change.task)) endJob(draft, owned, 'cancelled');
  }
}

/** The same waits, with commands that do no more than is meant: no `retry` lifts a hold, and `approve` names its commit. */
export function withExactRemedies(situation: Situation, waits: Wait[]): Wait[] {
  const { ledger } = situation;
  return waits.map((wait) => {
    const { task, remedy } = wait;
    if (remedy?.verb === 'retry' && decisionOn(ledger, task)?.held)
      return { ...wait, remedy: { ...remedy, keepHold: true } };
    if (remedy?.verb !== 'approve') return wait;
    const change = ledger.changes.find((open) => open.task === remedy.task);
    return { ...wait, remedy: { ...remedy, sha: change && factsOf(situation, change).head } };
  });
}

/** A forge's own queue would go on to merge what the owner has since withheld. */
export function withdrawFromForgeQueue(draft: Draft): void {
  for (const change of draft.ledger.changes) {
    const pull = isWithheld(draft.ledger, change) ? pullOf(draft, change) : undefined;
    if (pull?.inMergeQueue) draft.actions.push({ kind: 'dequeue', task: change.task, sha: pull.head, pr: pull.number });
  }
}

/** A pause stops only the orchestrator, so it leaves alone what a person has put in the queue. */
export function isWithheld(ledger: LedgerView, change: Change): boolean {
  const { task, merging, pushed } = change;
  if (pushed && awaitingApproval(change, pushed.sha).length > 0) return true;
  const decision = decisionOn(ledger, task);
  const halted = ledger.mode === 'paused' || ledger.contamination !== undefined;
  return (decision !== undefined && restraintVerb(decision) !== undefined) || (halted && merging !== undefined);
}
