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
      databaseId name status conclusion title detailsUrl
      checkSuite { app { databaseId } workflowRun { ...Run } }
    }
  }
}`;

// refUpdateRule is what binds the token's account, and branchProtectionRule is shown only to administrators.
const FRAGMENTS = `${SUITES}
fragment Checks on Commit {
  oid
  checkSuites(first: 50) { ...Suites }
  statusCheckRollup { contexts(first: 100) { ...Contexts } }
}
fragment Pull on PullRequest {
  id number title url state baseRefName headRefName headRefOid isDraft isCrossRepository
  mergeable reviewDecision isInMergeQueue mergeCommit { oid }
  labels(first: 100) { nodes { name } }
  latestOpinionatedReviews(first: 50, writersOnly: true) {
    nodes { fullDatabaseId state body authorCanPushToRepository author { login } }
  }
  commits(last: 1) { nodes { commit { ...Checks } } }
}
fragment Base on Repository {
  isArchived viewerPermission squashMergeAllowed
  mergeQueue(branch: $base) { id }
  ref(qualifiedName: $ref) {
    target { ...Checks }
    refUpdateRule { requiredStatusCheckContexts }
    branchProtectionRule { requiredStatusCheckContexts }
    rules(first: 100) {
      nodes {
        parameters {
          ... on RequiredStatusChecksParameters { requiredStatusChecks { context integrationId } }
          ... on PullRequestParameters { requiredApprovingReviewCount }
        }
      }
    }
  }
}`;

/** Each query for pull requests reads the base after them, so that the last reply holds its newest tip. */
function withBase(name: string, variables: string, selection: string): string {
  return `query ${name}($owner: String!, $repo: String!, $base: String!, $ref: String!, ${variables}) {
  repository(owner: $owner, name: $repo) { ${selection} ...Base }
}${FRAGMENTS}`;
}

export const OPEN_PULLS: string = withBase(
  'OpenPulls',
  '$size: Int!, $after: String',
  `pullRequests(states: OPEN, baseRefName: $base, first: $size, after: $after) {
    pageInfo { hasNextPage endCursor } nodes { ...Pull }
  }`,
);

export const MERGED_PULLS: string = withBase(
  'MergedPulls',
  '$branch: String!',
  `pullRequests(states: MERGED, baseRefName: $base, headRefName: $branch, last: 5) {
    pageInfo { hasNextPage endCursor } nodes { ...Pull }
  }`,
);

export const ONE_PULL: string = withBase('OnePull', '$number: Int!', 'pullRequest(number: $number) { ...Pull }');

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

export const ENQUEUE: string = `
mutation Enqueue($id: ID!, $head: GitObjectID!) {
  enqueuePullRequest(input: { pullRequestId: $id, expectedHeadOid: $head }) { mergeQueueEntry { id } }
}`;
