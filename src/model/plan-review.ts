import * as z from 'zod';
import { agentRunSchema } from './agent.ts';

/** The id under which the review of a plan runs, is logged and takes commands. */
export const PLAN_REVIEW = 'plan-review';
export const PLAN_REVIEW_TITLE = 'Review how the plan was read';

const text = z.string();

/** Why a task waits for the owner. */
const doubt = z.object({ kind: z.enum(['not-work', 'question']), task: text, text });
const after = z.object({ kind: z.literal('after'), task: text, on: text });
/** Only `check-plan` asks for these, and they stop nothing. */
const advice = z.object({ kind: z.enum(['too-big', 'no-proof']), task: text, text });
/** Work that the plan asks for and no task has. Line 0 is no line in particular. */
const missing = z.object({ kind: z.literal('missing'), file: text, line: z.number(), text });

/** One line of the reviewer's answer. */
export type Remark = z.infer<typeof remark>;
const remark = z.discriminatedUnion('kind', [doubt, after, advice, missing]);

/** One prompt's worth of tasks, as they and their files stood when the reviewer was asked. */
export type PlanReviewWork = z.infer<typeof planReviewWork>;
export const planReviewWork = z.object({
  kind: z.literal(PLAN_REVIEW),
  tasks: z.array(z.object({ id: text, file: text, wording: text })),
  /** Digests of each file's task ids, and of all its words. */
  files: z.array(z.object({ file: text, ids: text, words: text })),
  /** The owner has asked for it with `check-plan`, and wants advice too. */
  thorough: z.boolean().optional(),
});

/** `block` is the reason of a BLOCK that no remark explains. */
export const planReviewed = z.object({
  kind: z.literal('plan-reviewed'),
  remarks: z.array(remark),
  block: text.optional(),
});

/** A remark holds for one wording of its task. A settled one is kept, so that it is not raised again. */
const lasting = { wording: text, settled: z.boolean().optional() };

export type Doubt = PlanReview['doubts'][number];
export type Order = PlanReview['orders'][number];

/** What reviews have said of the plan, and what the owner has settled. */
export type PlanReview = z.infer<typeof planReviewSchema>;
export const planReviewSchema = z.object({
  /** The open tasks that need no further review, each as its `reviewKey`. */
  seen: z.array(z.object({ file: text, keys: z.array(text) })),
  doubts: z.array(doubt.extend(lasting)),
  orders: z.array(after.extend(lasting)),
  /** Each stands until its file's tasks have other `ids`. */
  missing: z.array(missing.extend({ ids: text, settled: z.boolean().optional() })),
  /** Each holds its file until that has other `words`. */
  blocks: z.array(z.object({ file: text, words: text, reason: text })),
  /** The jobs in a row that came to no verdict. One that was lost has no reason. */
  setbacks: z.array(z.object({ reason: text.optional() })),
  /** One entry for each harness and model, with its spend summed. */
  runs: z.array(agentRunSchema),
});

export function emptyPlanReview(): PlanReview {
  return { seen: [], doubts: [], orders: [], missing: [], blocks: [], setbacks: [], runs: [] };
}

export function reviewKey(id: string, wording: string): string {
  return `${wording} ${id}`;
}
