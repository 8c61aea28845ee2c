import { InputError } from '../../../model/errors.ts';
import type { Decision } from '../../../model/ledger.ts';
import { commandLine } from '../../../model/remedy.ts';
import { oneLine } from '../../../model/text/text.ts';
import { openQuestion } from '../../change/failures/blockers.ts';
import { isRunning } from '../../dispatch/jobs.ts';
import { type Evidence, latest } from '../../gates/evidence.ts';
import { addRequest } from '../../people/requests.ts';
import { answerDoubts } from '../../plan-review/commands.ts';
import { doubtsAbout } from '../../plan-review/standing.ts';
import type { Rule } from '../command.ts';

export const answer: Rule<'answer'> = {
  frees: true,
  refusal: (situation, { task, change }) =>
    (change ? openQuestion(change) : doubtsAbout(situation, task).length > 0)
      ? undefined
      : `${task} has no open question. To tell its agents something: ${commandLine({ verb: 'note', task })} "your note"`,
  run(draft, { change, decision }, { text }) {
    const said = ownWords(text, 'The answer is empty. Write it after the id of the task.');
    const question = change && openQuestion(change);
    if (question) recordAnswer(question, decision, said);
    else answerDoubts(draft, decision, said);
    return { message: 'answered: its agent goes on with that', said };
  },
};

function recordAnswer(question: Evidence<'blocked'>, decision: Pick<Decision, 'notes'>, said: string): void {
  question.job.answer = said;
  decision.notes.push(`In answer to "${oneLine(question.reason)}": ${said}`);
}

export const note: Rule<'note'> = {
  frees: true,
  run(draft, { task, change, decision }, { note: text, now }) {
    const said = text.trim();
    if (said === '') return { message: 'no effect: the note is empty' };
    decision.notes.push(said);
    const working = change?.jobs.filter((job) => isRunning(job) && job.agents.length > 0) ?? [];
    if (now && working.length > 0)
      return {
        message: 'its agent was ended, and starts again with the note. Its work is kept',
        said,
        ending: working,
      };
    if (working.length > 0)
      return {
        message: 'its next agent will get the note. The one that is running will not see it, unless you add --now',
        said,
      };
    if (!change || !latest(change, 'done')) return { message: 'its next agent will get the note', said };
    if (now && draft.config.caps.fixers > 0 && !decision.cancelled) {
      addRequest(change, { text: said });
      return { message: 'no agent was running, so it goes back to a fixer with the note', said };
    }
    const revise = commandLine({ verb: 'revise', task });
    return {
      message: `noted, but its work is written, and no agent will act on the note unless a gate fails. To have it changed: ${revise}`,
      said,
    };
  },
};

/** Text that a command cannot do without. */
export function ownWords(text: string, ifEmpty: string): string {
  if (oneLine(text) === '') throw new InputError(ifEmpty);
  return text.trim();
}
