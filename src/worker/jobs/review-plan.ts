import { isDeepStrictEqual } from 'node:util';
import { entriesOf } from '../../config/sources.ts';
import type { PlanReading } from '../../engine/plan-review/parts.ts';
import type { OutcomeOf } from '../../model/job.ts';
import type { PlanReviewWork, Remark } from '../../model/plan-review.ts';
import { fenced } from '../../model/text/text.ts';
import { decodeText } from '../../os/decode.ts';
import { roadmapFilesAt } from '../../store/roadmap-files.ts';
import { VERDICT } from '../agent/answer-forms.ts';
import { askForAnswer } from '../agent/ask-for-answer.ts';
import { agentIn, answerOf, ask } from '../agent/ask.ts';
import { remarksIn } from '../agent/plan-remarks.ts';
import { joinSections, skillOf } from '../agent/prompt.ts';
import { showPlan, showReading } from '../agent/show-plan.ts';
import { scratchAt } from '../checkout/checkouts.ts';
import type { JobContext } from '../context.ts';

const LINES = `A program reads your reply. Write one line for each fault, with the ids as they are listed above:

    NOT-WORK: <id> <why>
    QUESTION: <id> <what the owner must decide>
    AFTER: <id> <earlier id>
    MISSING: <line> <what the plan asks for there>

A task with NOT-WORK or QUESTION waits for the owner. AFTER makes the first task wait for the second. MISSING tells the owner of work that is in no task: give its line's number, as \`path:12\` if there are several files.`;

const ADVICE = `The owner is at the keyboard now and will be away when the work runs, so ask all that an agent would have to stop for. Also name each task that is too big for one change that can be reviewed, and each whose result no command or test could show. These two lines stop nothing:

    TOO-BIG: <id> <how to split it>
    NO-PROOF: <id> <what would prove it>`;

const ENDING = `End with one of these, and write nothing after it. A BLOCK with none of the lines above holds the whole plan.

${VERDICT.lines}`;

/** The reviewer sees a part of the plan beside our reading of it. */
export async function reviewPlan(context: JobContext, work: PlanReviewWork): Promise<OutcomeOf<'plan-reviewed'>> {
  const [agent, reading] = [agentIn(context, 'reviewer'), context.spec.reading];
  if (!agent || !reading) throw new Error('the job has no reviewer, or no plan');
  const files = work.files.map(({ file }) => file);
  const cwd = await scratchAt(context, reading.sha);
  const prompt = await promptFor(context, work, reading);
  const { answer, whole } = await askForAnswer(context, { agent, cwd, prompt, form: VERDICT });
  const first = remarksIn(whole, reading.tasks, files);

  // A wish under a mistaken id would be built, so the reviewer gets one chance to correct it.
  const correction =
    first.unknown.length > 0 && (await ask(context, agent, cwd, requestForIds(first.unknown, reading)));
  const corrected = correction ? remarksIn(answerOf(agent, correction), reading.tasks, files) : undefined;
  const added = corrected?.remarks.filter((one) => !first.remarks.some((it) => isDeepStrictEqual(it, one))) ?? [];
  const remarks = [...first.remarks, ...added].filter(
    ({ kind }) => work.thorough === true || (kind !== 'too-big' && kind !== 'no-proof'),
  );
  const unplaced = (corrected && added.length > 0 ? corrected : first).unknown.map((text): Remark => ({
    kind: 'missing',
    file: files[0] ?? '',
    line: 0,
    text,
  }));
  return {
    kind: 'plan-reviewed',
    remarks: [...remarks, ...unplaced],
    block: answer.signedOff || remarks.length > 0 ? undefined : answer.reason,
  };
}

async function promptFor(
  { root, spec }: JobContext,
  work: PlanReviewWork,
  { sha, tasks }: PlanReading,
): Promise<string> {
  const stored = await roadmapFilesAt(root, sha, entriesOf(spec.config.roadmap, 'path'));
  const texts = work.files.flatMap(({ file }) => {
    const bytes = stored.get(file);
    return bytes ? [[file, decodeText(bytes, file)] as const] : [];
  });
  return joinSections(await skillOf(root, 'plan-reviewer'), {
    'The plan, as its owner wrote it': showPlan(new Map(texts), tasks),
    'The tasks to review, as they were read': showReading(tasks, true),
    'Other tasks, which are not under review now': showReading(tasks, false),
    'Your answer': [LINES, work.thorough && ADVICE, ENDING].filter(Boolean).join('\n\n'),
  });
}

function requestForIds(unknown: string[], { tasks }: PlanReading): string {
  return joinSections(
    'You have just reviewed a plan, as the task plan-review. Some of your lines name a task by an id that the plan does not have. Write just those lines again, with the right ids. Use no tool.',
    {
      'Your lines': fenced(unknown.map((line) => `> ${line}`).join('\n')),
      'The tasks': [showReading(tasks, true), showReading(tasks, false)].join('\n\n'),
    },
  );
}
