import { backoffDelay } from '../change/failures/blockers.ts';
import type { Draft } from '../draft.ts';
import { halt } from '../situation.ts';

/** Tells each tracker of its tasks that have merged, until it has heard. A file needs no telling: its mark has merged. */
export function tellTrackers(draft: Draft): void {
  for (const { task, untold, commit, head = '' } of draft.ledger.finished) {
    if (!untold) continue;
    const delay = backoffDelay(untold.lastFailure, task, draft.now) ?? halt(draft);
    if (!delay) draft.actions.push({ kind: 'record-done', task, tracker: untold.tracker, sha: commit ?? head });
    else if (draft.tasks.get(task)?.status === 'open') draft.waits.push({ task, ...delay });
  }
}
