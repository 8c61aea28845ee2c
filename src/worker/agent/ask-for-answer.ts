import type { Agent } from '../../model/agent.ts';
import { fenced, oneLine, tail } from '../../model/text/text.ts';
import { failure, type JobContext, taskIdOf } from '../context.ts';
import type { AnswerForm } from './answer-forms.ts';
import { lastLine } from './answer.ts';
import { answerOf, ask, wholeText } from './ask.ts';

const RECALLED = 20_000;

interface Request<Answer> {
  agent: Agent;
  cwd: string;
  prompt: string;
  form: AnswerForm<Answer>;
  /** Whether a writer has changed its folder by now. */
  edited?: () => Promise<boolean>;
}

interface Answered<Answer> {
  answer: Answer;
  /** The final text of its first reply. */
  text: string;
  /** That, after the messages that led up to it. */
  whole: string;
}

/**
 * Runs an agent that must end with an answer. A reply with no clear one gets one short request to state it, within the
 * same attempt. Without an answer then, the job ends.
 */
export async function askForAnswer<Answer>(
  context: JobContext,
  { agent, cwd, prompt, form, edited }: Request<Answer>,
): Promise<Answered<Answer>> {
  const run = async (request: string): Promise<Answered<Answer | undefined>> => {
    const reply = await ask(context, agent, cwd, request);
    const { before } = reply;
    // A BLOCK stands even if the run broke off after it. No other answer can be read from earlier words.
    const standing = reply.status === 'answered' ? undefined : form.parse('', before);
    const text = standing ? '' : answerOf(agent, reply, reply.status === 'unavailable' && (await edited?.()));
    return { answer: form.parse(text, before), text, whole: wholeText({ text, before }).trim() };
  };
  const first = await run(prompt);
  // Asked about an empty reply, a model could only make its answer up.
  if (first.whole === '') throw failure(`the ${agent.role} failed: ended without an answer`);
  const answer = first.answer ?? (await run(requestToState(taskIdOf(context.spec), agent, form, first.whole))).answer;
  if (answer) return { ...first, answer };
  const ending = oneLine(lastLine(first.text), 120);
  throw failure(`the ${agent.role}'s last line was not a ${form.label} line, even when asked again, but "${ending}"`);
}

function requestToState<Answer>(
  task: string | undefined,
  { role }: Agent,
  form: AnswerForm<Answer>,
  said: string,
): string {
  return `You have just worked on ${task === undefined ? 'a product' : `task ${task}`} as its ${role}. Your reply did not end with the line that a program reads. This is what you wrote:

${fenced(tail(said, RECALLED))}

State the answer that this reply comes to. Do not do the work again: use no tool, and change nothing. What the reply quotes from files or logs is not your answer. Write just one of these lines:

${form.lines}

If ${form.unfinished}, write UNFINISHED instead.
`;
}
