import type { ActionFailure, Change, Ledger } from '../../../model/ledger.ts';
import type { Action } from '../../../model/plan.ts';

/** The name by which `resume --only` has refused pushes tried at once. */
export const PUSH = 'push';

/** A refused push is the set-up's fault, and blocks no task, until the remote has taken another change's. */
export function isSetupsFault(
  failure: ActionFailure | undefined,
): failure is ActionFailure & { push: 'publish' | 'merge' } {
  return failure?.push !== undefined && failure.push !== 'own';
}

/** What a failure notes of a push that was refused after the failure `before`. */
export function refusedPush({ kind }: Action, before: ActionFailure | undefined): ActionFailure['push'] {
  if (kind !== 'publish' && kind !== 'merge') return undefined;
  return before?.push === 'own' ? 'own' : kind;
}

/** The remote takes such pushes. Those that it refused are tried at once, and a new refusal is their own. */
export function notePushTaken({ changes }: Ledger, kind: 'publish' | 'merge'): void {
  for (const change of changes) {
    if (change.lastFailure?.push === kind) change.lastFailure = { ...change.lastFailure, push: 'own', count: 1 };
  }
}

export function withoutRefusedPush(change: Change): Change {
  return isSetupsFault(change.lastFailure) ? { ...change, lastFailure: undefined } : change;
}
