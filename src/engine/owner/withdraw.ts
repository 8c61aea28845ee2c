import type { Change } from '../../model/ledger.ts';
import { pullOf } from '../change/state.ts';
import type { Draft } from '../draft.ts';
import { decisionOn, type LedgerView } from '../situation.ts';
import { wordOf } from './heirs.ts';

/** A forge's own queue would go on to merge what the owner has since withheld. */
export function withdrawFromForgeQueue(draft: Draft): void {
  for (const change of draft.ledger.changes) {
    const pull = isWithheld(draft.ledger, change) ? pullOf(draft, change) : undefined;
    if (pull?.inMergeQueue) draft.actions.push({ kind: 'dequeue', task: change.task, sha: pull.head, pr: pull.number });
  }
}

/** A pause stops only the orchestrator, so it leaves alone what a person has put in the queue. */
export function isWithheld(ledger: LedgerView, { task, merging }: Change): boolean {
  const decision = decisionOn(ledger, task);
  const halted = ledger.mode === 'paused' || ledger.contamination !== undefined;
  return (decision !== undefined && wordOf(decision) !== undefined) || (halted && merging !== undefined);
}
