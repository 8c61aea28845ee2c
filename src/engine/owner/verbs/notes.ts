import { InputError } from '../../../model/errors.ts';
import type { Decision } from '../../../model/ledger.ts';
import { commandLine } from '../../../model/remedy.ts';
import { oneLine } from '../../../model/text/text.ts';
import { openQuestion } from '../../change/failures/blockers.ts';
import { isRunning } from '../../dispatch/jobs.ts';
import { type Evidence, latest } from '../../gates/evidence.ts';
import type { Rule } from '../command.ts';

export const answer: Rule<'answer'> = {
  frees: true,
  refusal: (_situation, { task, change }) =>
    change && openQuestion(change)
      ? undefined
      : `${task} has no open question. To tell its agents something: ${commandLine({ verb: 'note', task })} "your note"`,
  run(_draft, { change, decision }, { text }) {
    const said = ownWords(text, 'The answer is empty. Write it after the id of the task.');
    const question = change && openQuestion(change);
    if (question) recordAnswer(question, decision, said);
    return { message: 'answered: its agent goes on with that', said };
  },
};

export function recordAnswer(question: Evidence<'blocked'>, decision: Pick<Decision, 'notes'>, said: string): void {
  question.job.answer = said;
  decision.notes.push(`In answer to "${oneLine(question.reason)}": ${said}`);
}

export const note: Rule<'note'> = {
  frees: true,
  run(_draft, { task, change, decision, wait }, { note: text, now }) {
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
    const caveat =
      working.length > 0
        ? '. The one that is running will not see it, unless you add --now'
        : change && latest(change, 'done') && !decision.held && wait?.remedy === undefined
          ? `. None is running, and it may merge without another. To keep it from that: ${commandLine({ verb: 'hold', task })}`
          : '';
    return { message: `its next agent will get the note${caveat}`, said };
  },
};

/** Text that a command cannot do without. */
export function ownWords(text: string, ifEmpty: string): string {
  if (oneLine(text) === '') throw new InputError(ifEmpty);
  return text.trim();
}
