import { troubleWith } from '../../model/trouble.ts';
import type { Draft } from '../draft.ts';
import { halt } from '../situation.ts';
import { backoffDelay } from '../troubles.ts';

/** Tells each tracker of its tasks that have merged, until it has heard. A file needs no telling: its mark has merged. */
export function tellTrackers(draft: Draft): void {
  for (const { task, untold, commit, head = '' } of draft.ledger.finished) {
    if (!untold) continue;
    const delay = backoffDelay(troubleWith(draft.ledger, 'record-done', task), task, draft.now) ?? halt(draft);
    if (!delay) draft.actions.push({ kind: 'record-done', task, tracker: untold.tracker, sha: commit ?? head });
    else if (draft.tasks.get(task)?.status === 'open') draft.waits.push({ task, ...delay });
  }
}
