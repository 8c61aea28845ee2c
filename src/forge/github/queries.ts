const SUITES = `
fragment Suites on CheckSuiteConnection {
  pageInfo { hasNextPage endCursor }
  nodes { status conclusion workflowRun { ...Run } }
}
fragment Run on WorkflowRun { databaseId event updatedAt workflow { databaseId name } }
fragment Contexts on StatusCheckRollupContextConnection {
  pageInfo { hasNextPage endCursor }
  nodes {
    __typename
    ... on StatusContext { context state description targetUrl }
    ... on CheckRun {
      databaseId name status conclusion title detailsUrl steps { totalCount }
      checkSuite { app { databaseId } workflowRun { ...Run } }
    }
  }
}`;

const CHECKS = `
fragment Checks on Commit {
  oid
  checkSuites(first: 50) { ...Suites }
  statusCheckRollup { contexts(first: 100) { ...Contexts } }
}${SUITES}`;

const HEAD_CHECKS = 'commits(last: 1) { nodes { commit { ...Checks } } }';

/** An older Enterprise Server lacks these: `blockedBy` came with 3.19. */
export const ISSUE_LINKS = ['blockedBy', 'subIssues', 'parent'] as const;

/** The fields that an older server lacks or a token may not see. A query is asked again without those refused. */
export const EXTRAS = [
  'isArchived',
  'viewerPermission',
  'mergeQueue',
  'isInMergeQueue',
  'mergeQueueEntry',
  'latestOpinionatedReviews',
  'refUpdateRule',
  'branchProtectionRule',
  'rules',
  ...ISSUE_LINKS,
] as const;

export type Extra = (typeof EXTRAS)[number];

const SELECTIONS: Partial<Record<Extra, string>> = {
  mergeQueue: '(branch: $base) { id }',
  mergeQueueEntry: ' { headCommit { oid } }',
  latestOpinionatedReviews: `(first: 50, writersOnly: true) {
    nodes { state authorCanPushToRepository author { login } }
  }`,
  // The first is what binds the token's account, and the second is shown only to administrators.
  refUpdateRule: ' { requiredStatusCheckContexts }',
  branchProtectionRule: ' { requiredStatusCheckContexts requiresStrictStatusChecks }',
  rules: `(first: 100) {
    nodes {
      parameters {
        ... on RequiredStatusChecksParameters {
          requiredStatusChecks { context integrationId } strictRequiredStatusChecksPolicy
        }
        ... on PullRequestParameters { requiredApprovingReviewCount }
      }
    }
  }`,
};

export interface PullQuery {
  name: string;
  variables: string;
  selection: string;
  /** More to select, which depends on what the server has refused. */
  more?: (refused: ReadonlySet<Extra>) => string;
}

export const OPEN_PULLS: PullQuery = {
  name: 'OpenPulls',
  variables: '$size: Int!, $after: String',
  selection: `pullRequests(states: OPEN, baseRefName: $base, first: $size, after: $after) {
    pageInfo { hasNextPage endCursor } nodes { ...Pull }
  }`,
};

/** Checks are what makes a query slow, so they are asked for by number, and not for the whole list. */
export function withChecksOf(numbers: number[], query: PullQuery): PullQuery {
  const pulls = numbers.map((number) => `own${number}: pullRequest(number: ${number}) { ${HEAD_CHECKS} }`);
  return { ...query, selection: [query.selection, ...pulls].join('\n') };
}

export const MERGED_PULLS: PullQuery = {
  name: 'MergedPulls',
  variables: '$branch: String!',
  selection: `pullRequests(states: MERGED, baseRefName: $base, headRefName: $branch, last: 5) {
    pageInfo { hasNextPage endCursor } nodes { ...Pull }
  }`,
};

export const ONE_PULL: PullQuery = {
  name: 'OnePull',
  variables: '$number: Int!',
  selection: 'pullRequest(number: $number) { ...Pull mergeStateStatus }',
};

/** Each query for pull requests reads the base after them, so that the last reply holds its newest tip. */
export function queryText({ name, variables, selection, more }: PullQuery, refused: ReadonlySet<Extra>): string {
  const extras = (...fields: Extra[]): string =>
    fields.flatMap((field) => (refused.has(field) ? [] : field + (SELECTIONS[field] ?? ''))).join(' ');
  const body = `repository(owner: $owner, name: $repo) {
    ${selection} ${more?.(refused) ?? ''}
    squashMergeAllowed ${extras('isArchived', 'viewerPermission', 'mergeQueue')}
    ref(qualifiedName: $ref) { target { ...Checks } ${extras('refUpdateRule', 'branchProtectionRule', 'rules')} }
  }`;
  // A variable that is declared and not used is an error.
  const base = body.includes('$base') ? '$base: String!, ' : '';
  return `query ${name}($owner: String!, $repo: String!, $ref: String!, ${base}${variables}) { ${body} }
fragment Pull on PullRequest {
  id number title url state baseRefName headRefName headRefOid isDraft isCrossRepository
  mergeable reviewDecision mergeCommit { oid } ${extras('isInMergeQueue', 'mergeQueueEntry', 'latestOpinionatedReviews')}
  labels(first: 100) { nodes { name } }
}${CHECKS}`;
}

export const RECENT_CHECKS: string = `
query RecentChecks($owner: String!, $repo: String!, $base: String!) {
  repository(owner: $owner, name: $repo) {
    pullRequests(states: [OPEN, MERGED], baseRefName: $base, last: 10) {
      nodes { isCrossRepository mergeCommit { oid } ${HEAD_CHECKS} }
    }
  }
}${CHECKS}`;

export const COMMIT_CHECKS: string = `
query CommitChecks($owner: String!, $repo: String!, $sha: GitObjectID!, $suites: String, $contexts: String) {
  repository(owner: $owner, name: $repo) {
    object(oid: $sha) {
      ... on Commit {
        oid
        checkSuites(first: 100, after: $suites) { ...Suites }
        statusCheckRollup { contexts(first: 100, after: $contexts) { ...Contexts } }
      }
    }
  }
}${SUITES}`;

const PROTECTS = 'requiredStatusCheckContexts requiredApprovingReviewCount requiresLinearHistory';

export const PROTECTION: string = `
query Protection($owner: String!, $repo: String!, $branch: String!, $ref: String!) {
  repository(owner: $owner, name: $repo) {
    mergeQueue(branch: $branch) { id }
    ref(qualifiedName: $ref) {
      refUpdateRule { ${PROTECTS} signatures: requiresSignatures }
      branchProtectionRule { ${PROTECTS} signatures: requiresCommitSignatures requiresStrictStatusChecks }
    }
  }
}`;

export const ENQUEUE: string = `
mutation Enqueue($id: ID!, $head: GitObjectID!) {
  enqueuePullRequest(input: { pullRequestId: $id, expectedHeadOid: $head }) { mergeQueueEntry { id } }
}`;

/** Its `id` is the pull request's, not the queue entry's. */
export const DEQUEUE: string = `
mutation Dequeue($id: ID!) {
  dequeuePullRequest(input: { id: $id }) { mergeQueueEntry { id } }
}`;

export const QUEUED: string = `
query Queued($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) { id state isInMergeQueue } }
}`;
