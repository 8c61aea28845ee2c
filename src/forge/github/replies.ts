import * as z from 'zod';

// Enums are read as strings: GitHub adds values, and an unknown one must block a change, not the whole tick.

export interface Page<T> {
  pageInfo: { hasNextPage: boolean; endCursor: string | null };
  nodes: T[];
}

export type WorkflowRun = z.infer<typeof workflowRun>;
export type CheckRun = z.infer<typeof checkRun>;
export type Status = z.infer<typeof status>;
export type Commit = z.infer<typeof commit>;
export type PullNode = z.infer<typeof pull>;
export type BaseRef = z.infer<typeof baseRef>;
export type Repository = z.infer<typeof repository>;

const text = z.string();
const maybeText = text.nullable();
const sha = text.regex(/^[0-9a-f]{40,64}$/);
export const pageInfoSchema = z.object({ hasNextPage: z.boolean(), endCursor: maybeText });
const page = <T>(node: z.ZodType<T>): z.ZodType<Page<T>> =>
  z.object({ pageInfo: pageInfoSchema, nodes: z.array(node) });
const list = <T>(node: z.ZodType<T>): z.ZodType<{ nodes: T[] }> => z.object({ nodes: z.array(node) });

const workflowRun = z.object({
  databaseId: z.number(),
  event: text,
  updatedAt: text,
  workflow: z.object({ databaseId: z.number().nullable(), name: text }),
});

const checkRun = z.object({
  __typename: z.literal('CheckRun'),
  databaseId: z.number(),
  name: text,
  status: text,
  conclusion: maybeText,
  title: maybeText,
  detailsUrl: maybeText,
  steps: z.object({ totalCount: z.number() }).nullish(),
  checkSuite: z.object({ app: z.object({ databaseId: z.number() }).nullable(), workflowRun: workflowRun.nullable() }),
});

const status = z.object({
  __typename: z.literal('StatusContext'),
  context: text,
  state: text,
  description: maybeText,
  targetUrl: maybeText,
});

const commit = z.object({
  oid: sha,
  checkSuites: page(z.object({ status: text, conclusion: maybeText, workflowRun: workflowRun.nullable() })),
  statusCheckRollup: z.object({ contexts: page(z.discriminatedUnion('__typename', [checkRun, status])) }).nullable(),
});

const review = z.object({
  state: text,
  authorCanPushToRepository: z.boolean(),
  author: z.object({ login: text }).nullable(),
});

const pull = z.object({
  id: text,
  number: z.number(),
  title: text,
  url: text,
  state: text,
  baseRefName: text,
  headRefName: text,
  headRefOid: sha,
  isDraft: z.boolean(),
  isCrossRepository: z.boolean(),
  mergeable: text,
  reviewDecision: maybeText,
  isInMergeQueue: z.boolean().optional(),
  mergeQueueEntry: z.object({ headCommit: z.object({ oid: sha }).nullable() }).nullish(),
  mergeStateStatus: text.optional(),
  mergeCommit: z.object({ oid: sha }).nullable(),
  labels: list(z.object({ name: text })).nullable(),
  latestOpinionatedReviews: list(review).nullish(),
});

type HeadChecks = z.infer<typeof headChecks>;
const headChecks = z.object({ commits: list(z.object({ commit })) });

const protection = z
  .object({ requiredStatusCheckContexts: z.array(text).nullable(), requiresStrictStatusChecks: z.boolean().optional() })
  .nullish();

const parameters = z.object({
  requiredStatusChecks: z.array(z.object({ context: text, integrationId: z.number().nullable() })).optional(),
  strictRequiredStatusChecksPolicy: z.boolean().optional(),
  requiredApprovingReviewCount: z.number().optional(),
});

const baseRef = z.object({
  target: commit,
  refUpdateRule: protection,
  branchProtectionRule: protection,
  rules: list(z.object({ parameters: parameters.nullable() })).nullish(),
});

const repository = z.object({
  isArchived: z.boolean().optional(),
  viewerPermission: text.nullish(),
  squashMergeAllowed: z.boolean(),
  mergeQueue: z.object({ id: text }).nullish(),
  ref: baseRef.nullable(),
});

export const pullsReply = z.object({ repository: repository.extend({ pullRequests: page(pull) }) });
export const pullReply = z.object({ repository: repository.extend({ pullRequest: pull.nullable() }) });

/** What `withChecksOf` adds to a reply. */
export function ownChecksReply(numbers: number[]): z.ZodType<{ repository: Record<string, HeadChecks | null> }> {
  return z.object({
    repository: z.object(Object.fromEntries(numbers.map((number) => [`own${number}`, headChecks.nullable()]))),
  });
}

export const recentReply = z.object({
  repository: z.object({
    pullRequests: list(pull.pick({ isCrossRepository: true, mergeCommit: true }).extend(headChecks.shape)),
  }),
});

export const commitReply = z.object({ repository: z.object({ object: commit }) });
