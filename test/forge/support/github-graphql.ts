import { readFileSync } from 'node:fs';
import {
  buildClientSchema,
  defaultFieldResolver,
  type DocumentNode,
  execute,
  GraphQLInt,
  parse,
  validate,
} from 'graphql';
import { issueFields } from './github-issues.ts';
import type { FakePull, FakeSuite, GithubState } from './github-state.ts';

export type Viewer = 'owner' | 'reader' | 'fineGrained' | 'app' | 'noScopes' | 'wrongScopes';

// The package's own entry point builds the schema a second time, and exports no path to this file.
const file = new URL('../../../node_modules/@octokit/graphql-schema/schema.json', import.meta.url);
const schema = buildClientSchema(JSON.parse(readFileSync(file, 'utf8')), { assumeValid: true });
// GitHub sends ids of over 32 bits in fields that its schema calls Int.
GraphQLInt.serialize = Number;
const documents = new Map<string, DocumentNode>();

/** Validates and executes a query against GitHub's published schema. */
export async function answerGraphql(state: GithubState, viewer: Viewer, query: string, variableValues: never) {
  if (!documents.has(query)) {
    const document = parse(query);
    const errors = validate(schema, document);
    if (errors.length > 0) return { errors };
    documents.set(query, document);
  }
  const document = documents.get(query)!;
  const unknown = Object.keys(state.fields).filter(
    (name) => state.fields[name] === 'unknown' && query.split(/\W/).includes(name),
  );
  if (unknown.length > 0) return { errors: unknown.map((name) => ({ message: `Field '${name}' doesn't exist` })) };
  const { data, errors } = await execute({
    schema,
    document,
    variableValues,
    rootValue: root(state, viewer),
    fieldResolver(source, args, context, info) {
      const fate = state.fields[info.fieldName];
      if (fate === 'forbidden') return fail('FORBIDDEN', 'Resource not accessible by integration');
      return fate === 'null' ? null : defaultFieldResolver(source, args, context, info);
    },
  });
  const typed = errors?.map(({ message, path, originalError }) => ({ message, path, type: originalError?.cause }));
  return { data, errors: typed };
}

function root(state: GithubState, viewer: Viewer) {
  const commit = (oid: string) => {
    const suites = state.suites.filter(({ sha }) => sha === oid);
    const contexts = [
      ...suites.flatMap((suite) =>
        suite.jobs.map((job) => ({
          __typename: 'CheckRun',
          databaseId: job.id,
          ...job,
          steps: { totalCount: job.conclusion === 'FAILURE' && job.log === undefined && !state.jobsStart ? 0 : 3 },
          checkSuite: suiteNode(suite),
        })),
      ),
      ...state.latestStatuses(oid).map((status) => ({ __typename: 'StatusContext', ...status })),
    ];
    const hidden = new Error('Resource not accessible by personal access token', { cause: 'FORBIDDEN' });
    const visible = contexts.map((node) =>
      viewer === 'fineGrained' && node.__typename === 'CheckRun' ? hidden : node,
    );
    return {
      __typename: 'Commit',
      oid,
      checkSuites: connection(suites.map(suiteNode)),
      statusCheckRollup: contexts.length > 0 ? { contexts: connection(visible) } : null,
    };
  };

  const pullNode = (pull: FakePull) => ({
    ...pull,
    id: `PR_${pull.number}`,
    url: `https://github.example/owner/repo/pull/${pull.number}`,
    baseRefName: pull.base,
    headRefName: pull.branch,
    headRefOid: state.head(pull),
    isDraft: pull.draft ?? false,
    isCrossRepository: pull.fork ?? false,
    isInMergeQueue: pull.queued ?? false,
    mergeQueueEntry: pull.queued ? { headCommit: pull.group && { oid: pull.group } } : null,
    mergeable: () =>
      pull.unknown || pull.state !== 'OPEN' ? 'UNKNOWN' : state.mergedTree(pull) ? 'MERGEABLE' : 'CONFLICTING',
    mergeStateStatus: () => (state.isBehind(pull) ? 'BEHIND' : 'CLEAN'),
    mergeCommit: pull.mergeCommit && { oid: pull.mergeCommit },
    reviewDecision: state.reviewDecision(pull),
    labels: connection(pull.labels.map((name) => ({ name }))),
    // Strangers are listed whatever `writersOnly` says, so that the adapter's own filter is what is tested.
    latestOpinionatedReviews: connection(
      state.opinions(pull).map((review) => ({
        ...review,
        fullDatabaseId: String(review.id),
        authorCanPushToRepository: review.writer,
        author: { __typename: 'User', login: review.login },
      })),
    ),
    comments: connection(pull.comments ?? []),
    reviews: connection(pull.reviews),
    commits(args: Paging) {
      state.checksRead.push(pull.number);
      return connection([{ commit: () => commit(pull.listedHead ?? state.head(pull)) }])(args);
    },
  });

  const ref = (oid: string) => {
    const { protection, ruleset, settings } = state;
    const classic = {
      requiredStatusCheckContexts: protection.checks,
      requiredApprovingReviewCount: protection.approvals,
      requiresLinearHistory: protection.linear,
      requiresSignatures: protection.signatures,
      requiresCommitSignatures: protection.signatures,
      requiresStrictStatusChecks: settings.strict,
    };
    const rules = [
      { parameters: null },
      {
        parameters: {
          __typename: 'RequiredStatusChecksParameters',
          requiredStatusChecks: ruleset.checks,
          strictRequiredStatusChecksPolicy: settings.strict,
        },
      },
      { parameters: { __typename: 'PullRequestParameters', requiredApprovingReviewCount: ruleset.approvals } },
    ];
    const upgrade = 'Upgrade to GitHub Pro or make this repository public to enable this feature.';
    return {
      target: commit(oid),
      refUpdateRule: viewer === 'owner' ? null : classic,
      branchProtectionRule: viewer === 'app' ? fail('FORBIDDEN', 'Resource not accessible by integration') : classic,
      rules: settings.freePlan ? fail('FORBIDDEN', upgrade) : connection(rules),
    };
  };

  const repository = {
    ...issueFields(state, connection),
    isArchived: state.settings.archived,
    squashMergeAllowed: state.settings.squash,
    mergeQueue: state.settings.mergeQueue ? { id: 'MQ' } : null,
    viewerPermission: viewer === 'app' ? null : viewer === 'reader' ? 'READ' : 'ADMIN',
    ref({ qualifiedName }: { qualifiedName: string }) {
      const tip = state.tip(qualifiedName.replace('refs/heads/', ''));
      return tip ? ref(tip) : null;
    },
    object: ({ oid }: { oid: string }) => commit(oid),
    pullRequest({ number }: { number: number }) {
      const pull = state.pulls.find((each) => each.number === number);
      return pull ? pullNode(pull) : fail('NOT_FOUND', `Could not resolve to a PullRequest with the number ${number}.`);
    },
    pullRequests(args: Paging & { states: string[]; baseRefName: string; headRefName?: string }) {
      const matches = ({ state: now, base, branch }: FakePull) =>
        args.states.includes(now) && base === args.baseRefName && branch === (args.headRefName ?? branch);
      return connection(state.pulls.filter(matches).map(pullNode))(args);
    },
  };

  return {
    repository: ({ owner, name }: Record<string, string>) =>
      `${owner}/${name}` === 'owner/repo' ? repository : fail('NOT_FOUND', 'Could not resolve to a Repository.'),
    dequeuePullRequest({ input }: { input: { id: string } }) {
      const pull = state.pull(Number(input.id.slice('PR_'.length)));
      if (!pull.queued) return fail('UNPROCESSABLE', 'The pull request is not in the merge queue');
      pull.queued = false;
      return { mergeQueueEntry: { id: 'MQE' } };
    },
    enqueuePullRequest({ input }: { input: { pullRequestId: string; expectedHeadOid?: string } }) {
      const pull = state.pull(Number(input.pullRequestId.slice('PR_'.length)));
      const moved = input.expectedHeadOid && input.expectedHeadOid !== state.head(pull);
      const broken = moved ? 'The head is not the expected one' : state.ruleBroken(pull);
      if (broken) return fail('UNPROCESSABLE', broken);
      pull.queued = true;
      return { mergeQueueEntry: { id: 'MQE' } };
    },
  };
}

function suiteNode({ id, workflow, event, app, status, conclusion, attempt }: FakeSuite) {
  const updatedAt = new Date(attempt * 60_000).toISOString();
  const workflowRun = workflow ? { databaseId: id, event, updatedAt, workflow: { name: workflow } } : null;
  return { status, conclusion, app: { databaseId: app }, workflowRun };
}

interface Paging {
  first?: number;
  last?: number;
  after?: string;
}

function connection(items: unknown[]) {
  return ({ first, last, after }: Paging) => {
    const size = first ?? last;
    if (!size || size > 100) return fail('EXCESSIVE_PAGINATION', 'first or last must be between 1 and 100.');
    const start = last ? Math.max(0, items.length - last) : Number(after ?? 0);
    const nodes = items.slice(start, start + size);
    const end = start + nodes.length;
    return {
      nodes,
      totalCount: items.length,
      pageInfo: { hasNextPage: end < items.length, endCursor: nodes.length > 0 ? String(end) : null },
    };
  };
}

/** An Error that a resolver gives is a field's error. */
function fail(type: string, message: string) {
  return new Error(message, { cause: type });
}
