// What the owner's commands do to the review of a plan.
import { InputError } from '../../model/errors.ts';
import type { Decision } from '../../model/ledger.ts';
import { PLAN_REVIEW } from '../../model/plan-review.ts';
import { commandLine } from '../../model/remedy.ts';
import { listed, oneLine, plural } from '../../model/text/text.ts';
import type { Draft } from '../draft.ts';
import type { Situation } from '../situation.ts';
import { markSeen } from './record.ts';
import { givenUp } from './review.ts';
import { doubtsAbout, hopelessOrders, standingBlocks, standingMissing, unreviewedTasks } from './standing.ts';

/** What the review has laid on a task and `release` lifts, in words. */
export function reviewRestraints(situation: Situation, task: string): string[] {
  return [
    doubtsAbout(situation, task).length > 0 && "the doubt of the plan's reviewer",
    ...hopelessOrders(situation, task).map(({ on }) => `its wait for ${on}`),
  ].filter((one) => typeof one === 'string');
}

export function liftReviewRestraints(draft: Draft<'plan_review'>, task: string): void {
  for (const remark of [...doubtsAbout(draft, task), ...hopelessOrders(draft, task)]) remark.settled = true;
}

/** The answer goes to the task's agents with all that was asked. */
export function answerDoubts(draft: Draft<'plan_review'>, decision: Decision, said: string): void {
  const doubts = doubtsAbout(draft, decision.task);
  const asked = doubts.map(({ kind, text }) => (kind === 'question' ? text : `Is this work at all? ${text}`));
  decision.notes.push(`In answer to "${oneLine(asked.join(' '), 1200)}": ${said}`);
  for (const doubt of doubts) doubt.settled = true;
}

/** The commands that would have an effect on the review itself. */
export function commandsOnReview(situation: Situation): Array<'release' | 'retry'> {
  if (standingBlocks(situation).length > 0 || hasFailed(situation)) return ['release', 'retry'];
  return standingMissing(situation).length > 0 ? ['release'] : [];
}

/** `release` lets the plan run as it was read, and `retry` asks the reviewer again. */
export function commandOnReview(draft: Draft<'plan_review'>, verb: string): { message: string; effect: boolean } {
  if (verb !== 'release' && verb !== 'retry')
    throw new InputError(
      `${PLAN_REVIEW} takes only release and retry. Give ${verb} to one of the plan's tasks, which orchestrator tasks lists.`,
    );
  const review = draft.ledger.plan_review;
  if (!review || !commandsOnReview(draft).includes(verb)) {
    const why = commandLine({ verb: 'why', task: PLAN_REVIEW });
    return { message: `no effect: it holds nothing that needs you. For what it waits for: ${why}`, effect: false };
  }
  const [failed, blocks, missing] = [hasFailed(draft), standingBlocks(draft), standingMissing(draft)];
  const skipped = unreviewedTasks(draft).filter(({ file }) => failed || blocks.some((block) => block.file === file));
  Object.assign(review, { blocks: [], setbacks: [] });
  if (verb === 'retry') {
    const next = skipped.length > 0 ? 'the next tick asks the reviewer again' : "lifted the reviewer's hold";
    return { message: next, effect: true };
  }
  markSeen(
    draft,
    skipped.map(({ id, file, fingerprint }) => ({ id, file, wording: fingerprint })),
  );
  for (const notice of missing) notice.settled = true;
  const done = [
    (failed || blocks.length > 0) && 'the plan runs as it was read',
    missing.length > 0 && `${plural(missing.length, 'notice')} of missing work dismissed`,
  ];
  return { message: listed(done.filter((one) => typeof one === 'string')), effect: true };
}

function hasFailed(situation: Situation): boolean {
  return givenUp(situation) !== undefined && unreviewedTasks(situation).length > 0;
}
