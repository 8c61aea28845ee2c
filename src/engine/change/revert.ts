import type { Change } from '../../model/ledger.ts';
import type { Editing } from '../draft.ts';
import { latest, updatedFrom } from '../gates/evidence.ts';
import { decisionOn, type LedgerView } from '../situation.ts';

/** The open change that takes this task out again. */
export function revertOf({ changes }: LedgerView, task: string): Change | undefined {
  return changes.find(({ reverts }) => reverts?.task === task);
}

/** Whether a head holds just what git made of the owner's `revert`. The tests that it removes are the reverted task's. */
export function isPlainRevert(change: Change, head: string): boolean {
  const reverted = latest(change, 'done', (work) => work.kind === 'revert');
  return reverted !== undefined && updatedFrom(change, head).includes(reverted.head);
}

/** A revert has merged. Its task waits for the owner, and that task's next agent is told why. */
export function recordRevert(
  ledger: Editing<'finished' | 'decisions'>,
  { task, commit, reason }: NonNullable<Change['reverts']>,
): void {
  ledger.finished = ledger.finished.map((line) =>
    line.task === task && line.commit === commit ? { ...line, released: true, reverted: { commit, reason } } : line,
  );
  const decision = decisionOn(ledger, task) ?? { task, notes: [] };
  if (!ledger.decisions.includes(decision)) ledger.decisions.push(decision);
  decision.stopped = true;
  decision.notes.push(
    `This task was merged once, as ${commit}, and the owner reverted it${reason === undefined ? '.' : `: ${reason}`}`,
  );
}
