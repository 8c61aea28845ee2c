import { marked } from '../../model/talk.ts';
import { troubleWith } from '../../model/trouble.ts';
import { openQuestion } from '../change/failures/blockers.ts';
import { listedTask } from '../change/state.ts';
import type { Draft } from '../draft.ts';
import { questionText } from '../people/replies.ts';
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

/** Posts each open question on its task's issue. */
export function discussQuestions(draft: Draft<'changes'>): void {
  for (const change of draft.ledger.changes) {
    const { task, tracker, asked } = change;
    const question = tracker === undefined ? undefined : openQuestion(change);
    if (!question || listedTask(draft, change)?.issue === undefined || tracker === undefined) continue;

    const { id: job } = question.job;
    if (asked?.job === job && asked.comment !== undefined) continue;
    change.asked = { job };
    const text = marked(`ask-${job}`, questionText(question.reason));
    // If it cannot be posted, the question is still an action item.
    if (!halt(draft) && !backoffDelay(troubleWith(draft.ledger, 'ask', job), task, draft.now))
      draft.actions.push({ kind: 'ask', task, tracker, job, text });
  }
}
