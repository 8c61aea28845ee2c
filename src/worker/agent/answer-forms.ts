import { parseResult, parseVerdict, type Result, type Verdict } from './answer.ts';

/** How a role must end its reply, and how that is read. */
export interface AnswerForm<Answer> {
  label: 'RESULT' | 'VERDICT';
  /** The lines to choose from. */
  lines: string;
  /** When a reply that lacks its line must not be given one. */
  unfinished: string;
  parse: (text: string, before?: string) => Answer | undefined;
}

export const RESULT: AnswerForm<Result> = {
  label: 'RESULT',
  lines: `    RESULT: done
    RESULT: blocked <the decision that the owner must make>`,
  unfinished: 'you stopped before the work was finished, with no question for the owner',
  parse: parseResult,
};

export const VERDICT: AnswerForm<Verdict> = {
  label: 'VERDICT',
  lines: `    VERDICT: SIGN-OFF
    VERDICT: BLOCK <the main reason, in one sentence>`,
  unfinished: 'you neither found a reason to block the change nor finished reading it',
  parse: parseVerdict,
};
