import { type Role, writes } from '../../model/agent.ts';
import { canEndUnchanged } from '../../model/already-done.ts';
import type { Task } from '../../model/task.ts';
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
  // A program that echoes its prompt has not blocked anything.
  parse: (text, before) => parseVerdict(text.replaceAll(VERDICT.lines, ''), before?.replaceAll(VERDICT.lines, '')),
};

const ALREADY_DONE = `If the code already does all that the task asks, change nothing. Say where it does, and end with \`RESULT: done already\`. The checks and a reviewer will test that claim.`;

const FINDINGS = `Before a BLOCK, list every finding with its file and line: a fixer works from that list. If you sign off with a doubt that the owner should hear of, put it on a line of its own that begins with \`CAVEAT:\`.`;

const OPENING = `Open your reply with one sentence that says what the change does for its users. It goes into the owner's standup.`;

const DESCRIPTION = `If you edit anything, end your summary with a fenced block that opens with \`\`\`description, and describes the whole change as it now stands, not only your part. It replaces the pull request's text, and its first sentence goes into the owner's standup.`;

const FOLLOW_UPS = `If you came across other work that is worth doing, outside this task, do not do it or add it to the roadmap. Note each piece before your last line, for the owner to decide on, as a task's title that stands by itself:

    FOLLOW-UP: <title>`;

const PLAN = `Reply with the plan. But if the task cannot be done until its owner decides something, explain the choice instead, and end with this line, which stops the task and goes to the owner:

    RESULT: blocked <the decision that the owner must make>

Settle small questions yourself.`;

/** What a role is told about how to end its reply. */
export function answerRules(role: Role, task: Task): string | undefined {
  const ending = ({ lines }: { lines: string }): string =>
    `${FOLLOW_UPS}\n\nA program reads your last line. End with one of these, and write nothing after it:\n\n${lines}`;
  if (role === 'planner') return PLAN;
  if (role === 'reviewer') return `${FINDINGS}\n\n${ending(VERDICT)}`;
  if (role === 'implementer')
    return [OPENING, ...(canEndUnchanged(task) ? [ALREADY_DONE] : []), ending(RESULT)].join('\n\n');
  if (role === 'fixer') return `${DESCRIPTION}\n\n${ending(RESULT)}`;
  return writes(role) ? ending(RESULT) : undefined;
}
