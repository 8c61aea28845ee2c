import { marked } from '../../model/talk.ts';
import { troubleWith } from '../../model/trouble.ts';
import { openQuestion } from '../change/failures/blockers.ts';
import { listedTask } from '../change/state.ts';
import { type Draft, note } from '../draft.ts';
import { recordAnswer } from '../owner/verbs/notes.ts';
import { questionText } from '../people/replies.ts';
import { decisionOn, halt } from '../situation.ts';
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

/** Posts each open question where its task is discussed, and takes a writer's answer from there as the owner's. */
export function discussQuestions(draft: Draft<'changes' | 'decisions'>): void {
  for (const change of draft.ledger.changes) {
    const { task, tracker, asked } = change;
    const question = tracker === undefined ? undefined : openQuestion(change);
    const answers = listedTask(draft, change)?.answers;
    if (!question || !answers || tracker === undefined) continue;

    const { id: job } = question.job;
    const posted = asked?.job === job ? asked.comment : undefined;
    if (posted === undefined) {
      change.asked = asked?.job === job ? asked : { job };
      const text = marked(`ask-${job}`, questionText(question.reason));
      // If it cannot be posted, the question is still an action item.
      if (!halt(draft) && !backoffDelay(troubleWith(draft.ledger, 'ask', job), task, draft.now))
        draft.actions.push({ kind: 'ask', task, tracker, job, text });
      continue;
    }
    const given = answers.filter(({ id }) => id > posted);
    if (given.length === 0) continue;
    const said = given.map(({ text }) => text).join('\n\n');
    const decision = decisionOn(draft.ledger, task) ?? { task, notes: [] };
    if (!draft.ledger.decisions.includes(decision)) draft.ledger.decisions.push(decision);
    recordAnswer(question, decision, said);
    note(draft, { kind: 'owner-answer', task, message: `answered on the issue by ${given[0]?.by}`, said });
  }
}
