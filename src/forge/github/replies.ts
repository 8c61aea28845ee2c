import * as z from 'zod';

// Enums are read as strings: GitHub adds values, and an unknown one must block a change, not the whole tick.

export interface Page<T> {
  pageInfo: { hasNextPage: boolean; endCursor: string | null };
  nodes: T[];
}

export interface WorkflowRun {
  databaseId: number;
  event: string;
  updatedAt: string;
  workflow: { databaseId: number | null; name: string };
}

export interface Suite {
  status: string;
  conclusion: string | null;
  workflowRun: WorkflowRun | null;
}

export interface CheckRun {
  __typename: 'CheckRun';
  databaseId: number;
  name: string;
  status: string;
  conclusion: string | null;
  title: string | null;
  detailsUrl: string | null;
  steps?: { totalCount: number } | null;
  checkSuite: { app: { databaseId: number } | null; workflowRun: WorkflowRun | null };
}

export interface Status {
  __typename: 'StatusContext';
  context: string;
  state: string;
  description: string | null;
  targetUrl: string | null;
}

export interface Commit {
  oid: string;
  checkSuites: Page<Suite>;
  statusCheckRollup: { contexts: Page<CheckRun | Status> } | null;
}

export interface PullNode {
  id: string;
  number: number;
  title: string;
  url: string;
  state: string;
  baseRefName: string;
  headRefName: string;
  headRefOid: string;
  isDraft: boolean;
  isCrossRepository: boolean;
  mergeable: string;
  reviewDecision: string | null;
  isInMergeQueue?: boolean;
  mergeQueueEntry?: { headCommit: { oid: string } | null } | null;
  mergeStateStatus?: string;
  mergeCommit: { oid: string } | null;
  labels: { nodes: Array<{ name: string }> } | null;
  latestOpinionatedReviews?: { nodes: Review[] } | null;
}

interface HeadChecks {
  commits: { nodes: Array<{ commit: Commit }> };
}

interface Review {
  state: string;
  authorCanPushToRepository: boolean;
  author: { login: string } | null;
}

export interface BaseRef {
  target: Commit;
  refUpdateRule?: Protection | null;
  branchProtectionRule?: Protection | null;
  rules?: { nodes: Array<{ parameters: RuleParameters | null }> } | null;
}

interface Protection {
  requiredStatusCheckContexts: string[] | null;
  requiresStrictStatusChecks?: boolean;
}

interface RuleParameters {
  requiredStatusChecks?: Array<{ context: string; integrationId: number | null }>;
  strictRequiredStatusChecksPolicy?: boolean;
  requiredApprovingReviewCount?: number;
}

export interface Repository {
  isArchived?: boolean;
  viewerPermission?: string | null;
  squashMergeAllowed: boolean;
  mergeQueue?: { id: string } | null;
  ref: BaseRef | null;
}

const text = z.string();
const maybeText = text.nullable();
const sha = text.regex(/^[0-9a-f]{40,64}$/);
const pageInfo = z.object({ hasNextPage: z.boolean(), endCursor: maybeText });
const page = <T>(node: z.ZodType<T>): z.ZodType<Page<T>> => z.object({ pageInfo, nodes: z.array(node) });
const list = <T>(node: z.ZodType<T>): z.ZodType<{ nodes: T[] }> => z.object({ nodes: z.array(node) });

const workflowRun = z
  .object({
    databaseId: z.number(),
    event: text,
    updatedAt: text,
    workflow: z.object({ databaseId: z.number().nullable(), name: text }),
  })
  .nullable();

const context = z.discriminatedUnion('__typename', [
  z.object({
    __typename: z.literal('CheckRun'),
    databaseId: z.number(),
    name: text,
    status: text,
    conclusion: maybeText,
    title: maybeText,
    detailsUrl: maybeText,
    steps: z.object({ totalCount: z.number() }).nullish(),
    checkSuite: z.object({ app: z.object({ databaseId: z.number() }).nullable(), workflowRun }),
  }),
  z.object({
    __typename: z.literal('StatusContext'),
    context: text,
    state: text,
    description: maybeText,
    targetUrl: maybeText,
  }),
]);

const commit = z.object({
  oid: sha,
  checkSuites: page(z.object({ status: text, conclusion: maybeText, workflowRun })),
  statusCheckRollup: z.object({ contexts: page(context) }).nullable(),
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

const headChecks = z.object({ commits: list(z.object({ commit })) });

const protection = z
  .object({ requiredStatusCheckContexts: z.array(text).nullable(), requiresStrictStatusChecks: z.boolean().optional() })
  .nullish();

const parameters = z.object({
  requiredStatusChecks: z.array(z.object({ context: text, integrationId: z.number().nullable() })).optional(),
  strictRequiredStatusChecksPolicy: z.boolean().optional(),
  requiredApprovingReviewCount: z.number().optional(),
});

const base = z.object({
  isArchived: z.boolean().optional(),
  viewerPermission: text.nullish(),
  squashMergeAllowed: z.boolean(),
  mergeQueue: z.object({ id: text }).nullish(),
  ref: z
    .object({
      target: commit,
      refUpdateRule: protection,
      branchProtectionRule: protection,
      rules: list(z.object({ parameters: parameters.nullable() })).nullish(),
    })
    .nullable(),
});

export const pullsReply: z.ZodType<{ repository: Repository & { pullRequests: Page<PullNode> } }> = z.object({
  repository: base.extend({ pullRequests: page(pull) }),
});

export const pullReply: z.ZodType<{ repository: Repository & { pullRequest: PullNode | null } }> = z.object({
  repository: base.extend({ pullRequest: pull.nullable() }),
});

/** What `withChecksOf` adds to a reply. */
export function ownChecksReply(numbers: number[]): z.ZodType<{ repository: Record<string, HeadChecks | null> }> {
  return z.object({
    repository: z.object(Object.fromEntries(numbers.map((number) => [`own${number}`, headChecks.nullable()]))),
  });
}

type RecentPull = HeadChecks & Pick<PullNode, 'isCrossRepository' | 'mergeCommit'>;

export const recentReply: z.ZodType<{ repository: { pullRequests: { nodes: RecentPull[] } } }> = z.object({
  repository: z.object({
    pullRequests: list(pull.pick({ isCrossRepository: true, mergeCommit: true }).extend(headChecks.shape)),
  }),
});

export const commitReply: z.ZodType<{ repository: { object: Commit } }> = z.object({
  repository: z.object({ object: commit }),
});
