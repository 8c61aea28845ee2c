import { commandLine } from '../../model/remedy.ts';
import type { Situation } from '../situation.ts';
import type { Rule, Standing, Verb } from './command.ts';
import { approve, overrule } from './sign-offs.ts';
import { handBack, take } from './verbs/by-hand.ts';
import { cancel, hold, release, stop } from './verbs/holds.ts';
import { answer, note } from './verbs/notes.ts';
import { retry } from './verbs/retry.ts';
import { revert } from './verbs/revert.ts';

/** Every command on a task, with those that let it go on first. */
export const RULES: { [V in Verb]: Rule<V> } = {
  answer,
  approve,
  overrule,
  release,
  'hand-back': handBack,
  retry,
  note,
  hold,
  stop,
  take,
  cancel,
  revert,
};

export function refusalOf(verb: Verb, situation: Situation, standing: Standing): string | undefined {
  const { task, change } = standing;
  if (verb === 'revert' || change || situation.tasks.get(task)?.status !== 'done')
    return RULES[verb].refusal?.(situation, standing);
  const undo = revert.refusal?.(situation, standing)
    ? ''
    : `, or take it out again: ${commandLine({ verb: 'revert', task })}`;
  return `${task} is already done on ${situation.git.base}. Reopen it in the roadmap first${undo || '.'}`;
}
