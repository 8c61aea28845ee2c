import type { Delay, Wait } from '../../model/plan.ts';
import type { Remedy } from '../../model/remedy.ts';
import { short } from '../../model/text/text.ts';
import { endJob, runningJobs } from '../dispatch/jobs.ts';
import type { Draft } from '../draft.ts';
import { decisionOn, type Situation } from '../situation.ts';

/** The owner's word, if there is one, that no job may run for this task. */
export function stopDelay({ ledger }: Situation, task: string): Delay | undefined {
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
  return {
    reason: 'reopened',
    detail: `${short(reverted.commit)} was reverted${why}. It will not run again by itself`,
    remedy,
  };
}

/** The command ends them itself, unless it dies first. */
export function endStoppedJobs(draft: Draft): void {
  for (const owned of runningJobs(draft.ledger)) {
    if (owned.change && stopDelay(draft, owned.change.task)) endJob(draft, owned, 'cancelled');
  }
}

/** The same waits, with no `retry` among their commands that would also lift a hold. */
export function keepingHolds({ ledger }: Situation, waits: Wait[]): Wait[] {
  return waits.map((wait) =>
    wait.remedy?.verb === 'retry' && decisionOn(ledger, wait.task)?.held
      ? { ...wait, remedy: { ...wait.remedy, keepHold: true } }
      : wait,
  );
}
