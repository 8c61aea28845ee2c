import { commandLine } from '../../../model/remedy.ts';
import { openQuestion } from '../../change/failures/blockers.ts';
import { isRunning, isWriter } from '../../dispatch/jobs.ts';
import { addRequest } from '../../people/requests.ts';
import type { Rule } from '../command.ts';
import { whileCancelled } from './holds.ts';
import { ownWords } from './notes.ts';

/** It ends a stop, a question and spent attempts, since no fixer could start otherwise. A hold stays. */
export const revise: Rule<'revise'> = {
  frees: true,
  refusal(situation, standing) {
    const { task, change } = standing;
    const cancelled = whileCancelled(situation, standing);
    if (cancelled !== undefined) return cancelled;
    if (!change)
      return `${task} has not been started, so there is nothing to revise. To tell its agents something: ${commandLine({ verb: 'note', task })} "your note"`;
    return situation.config.caps.fixers === 0
      ? `No fixer may run, since caps.fixers is 0. Raise that, or edit it yourself: ${commandLine({ verb: 'take', task })}`
      : undefined;
  },
  run(_draft, { change, decision }, { text, by }) {
    const said = ownWords(text, 'The text is empty. Say what is to change, after the id of the task.');
    if (!change) return { message: 'nothing to revise' };
    const question = openQuestion(change);
    if (question) question.job.answer = said;
    addRequest(change, { text: said, by });
    decision.stopped = undefined;
    const busy = change.jobs.some((job) => isRunning(job) && isWriter(job));
    const when = busy ? ', once the job that is editing it has ended' : '';
    return { message: `it goes back to a fixer with that${when}, and then through the gates again`, said };
  },
};
