import { ForgeError } from '../../model/forge.ts';
import { short } from '../../model/text/text.ts';
import type { Api } from '../hosted/api.ts';
import type { Check } from '../hosted/ci.ts';
import { graphql } from './graphql.ts';
import { COMMIT_CHECKS } from './queries.ts';
import { type CheckRun, type Commit, commitReply, type Page, type Status, type WorkflowRun } from './replies.ts';

export interface GithubCheck extends Check {
  /** The ids of its workflow run and its job, if Actions ran it. */
  run?: number;
  job?: number;
  /** What it says of itself, and where to read more. */
  details: Array<string | null>;
}

const MAX_PAGES = 30;
const STATUS_STATES: Record<string, Check['state']> = { SUCCESS: 'pass', PENDING: 'pending', EXPECTED: 'pending' };
const CONCLUSIONS: Record<string, Check['state']> = {
  SUCCESS: 'pass',
  NEUTRAL: 'skipped',
  SKIPPED: 'skipped',
  // It waits for a person, and no fixer can help.
  ACTION_REQUIRED: 'pending',
};

/** The standing result of each check of a commit that has been read whole. */
export function checksOf(commit: Commit, on: 'pull' | 'base'): GithubCheck[] {
  const contexts = commit.statusCheckRollup?.contexts.nodes ?? [];
  // Idle Apps leave suites queued for ever, so only those of workflows are waited for.
  const suites = commit.checkSuites.nodes.flatMap(({ workflowRun: run, ...suite }) => (run ? { ...suite, run } : []));
  const running = suites.filter(({ status }) => status !== 'COMPLETED');
  // Whatever runs on the default branch is listed on its tip: schedules, bots, replies to comments.
  const incidental = (run: WorkflowRun | null): boolean =>
    run !== null && (on === 'base' ? !['push', 'merge_group'].includes(run.event) : run.event === 'schedule');

  // With `push` and `pull_request` in one concurrency group, the later run cancels the earlier.
  const isTwin = (run: WorkflowRun, other: WorkflowRun | null): boolean =>
    run.workflow.databaseId === other?.workflow.databaseId &&
    run.workflow.name === other.workflow.name &&
    !incidental(run);

  const jobs = latest(
    contexts.filter((context) => context.__typename === 'CheckRun'),
    ({ name, checkSuite }) => [checkSuite.app?.databaseId, workflowKey(checkSuite.workflowRun), name],
    ({ databaseId }) => databaseId,
  ).map((job): GithubCheck => {
    const check = { ...fromJob(job), incidental: incidental(job.checkSuite.workflowRun) };
    // A workflow cannot be rerun before it ends, and while it is rerun its old failure is still listed.
    const unsettled =
      check.state === 'fail' &&
      running.some(
        ({ run }) => run.databaseId === check.run || (check.cancelled && isTwin(run, job.checkSuite.workflowRun)),
      );
    return unsettled ? { ...check, state: 'pending', cancelled: false } : check;
  });

  // A job that waits on another, or one in a workflow file that is not valid, has no check run. Its suite tells.
  const newest = latest(
    suites,
    ({ run }) => workflowKey(run),
    ({ run }) => run.databaseId,
  );
  const workflows = [...new Set([...newest, ...running])].flatMap(({ run, status, conclusion }) => {
    const state = stateOf(status, conclusion);
    if (jobs.some((job) => job.run === run.databaseId && job.state === state)) return [];
    const ranInstead = suites.some(
      (twin) => isTwin(twin.run, run) && !['CANCELLED', 'SKIPPED'].includes(twin.conclusion ?? ''),
    );
    if (conclusion === 'CANCELLED' && ranInstead) return [];
    const attempt = conclusion === 'STARTUP_FAILURE' ? undefined : `${run.databaseId}@${run.updatedAt}`;
    const facts = {
      run: run.databaseId,
      partOf: run.workflow.name,
      incidental: incidental(run),
      details: [conclusion],
    };
    return { name: run.workflow.name, workflow: true, cancelled: conclusion === 'CANCELLED', state, attempt, ...facts };
  });

  return [
    ...jobs,
    ...workflows,
    ...contexts.filter((context) => context.__typename === 'StatusContext').map(fromStatus),
  ];
}

export function isWhole({ checkSuites, statusCheckRollup }: Commit): boolean {
  return !checkSuites.pageInfo.hasNextPage && !statusCheckRollup?.contexts.pageInfo.hasNextPage;
}

/** Reads the pages of a commit's checks that `known` lacks. */
export async function wholeCommit(api: Api, sha: string, known?: Commit): Promise<Commit> {
  const { owner, repo } = api.address;
  let commit = known;
  for (let pages = 0; !commit || !isWhole(commit); pages++) {
    if (pages === MAX_PAGES) throw new ForgeError(`Commit ${short(sha)} has more checks than can be read.`);
    const suites = commit?.checkSuites;
    const contexts = commit?.statusCheckRollup?.contexts;
    const cursors = { suites: suites?.pageInfo.endCursor, contexts: contexts?.pageInfo.endCursor };
    const next = (await graphql(api, COMMIT_CHECKS, { owner, repo, sha, ...cursors }, commitReply)).repository.object;
    const rollup = next.statusCheckRollup && { contexts: joined(contexts, next.statusCheckRollup.contexts) };
    commit = { oid: sha, checkSuites: joined(suites, next.checkSuites), statusCheckRollup: rollup };
  }
  return commit;
}

function joined<T>(first: Page<T> | undefined, next: Page<T>): Page<T> {
  // An empty page has no cursor, and asking with none would start again.
  const endCursor = next.pageInfo.endCursor ?? first?.pageInfo.endCursor ?? null;
  return { nodes: [...(first?.nodes ?? []), ...next.nodes], pageInfo: { ...next.pageInfo, endCursor } };
}

function fromJob({
  databaseId,
  name,
  status,
  conclusion,
  title,
  detailsUrl,
  steps,
  checkSuite,
}: CheckRun): GithubCheck {
  const run = checkSuite.workflowRun?.databaseId;
  return {
    name,
    identity: JSON.stringify([checkSuite.app?.databaseId, checkSuite.workflowRun?.workflow.name, name]),
    partOf: checkSuite.workflowRun?.workflow.name,
    state: stateOf(status, conclusion),
    cancelled: conclusion === 'CANCELLED',
    unreached: conclusion === 'CANCELLED' && steps?.totalCount === 0,
    // Past the account's minutes or its spending limit, each job is a failure with no steps.
    unstarted: run !== undefined && conclusion === 'FAILURE' && steps?.totalCount === 0,
    app: checkSuite.app?.databaseId,
    details: [conclusion, title, detailsUrl],
    ...(run && { run, job: databaseId, attempt: String(databaseId) }),
  };
}

function fromStatus({ context, state, description, targetUrl }: Status): GithubCheck {
  return { name: context, state: STATUS_STATES[state] ?? 'fail', details: [state, description, targetUrl] };
}

function stateOf(status: string, conclusion: string | null): Check['state'] {
  return status === 'COMPLETED' ? (CONCLUSIONS[conclusion ?? ''] ?? 'fail') : 'pending';
}

/** Two workflows may share a name, and one workflow may run for a push and for its pull request. */
function workflowKey(run: WorkflowRun | null): unknown {
  return run && [run.workflow.databaseId, run.workflow.name, run.event];
}

/** Runs that have been superseded stay on the commit. */
function latest<T>(items: T[], key: (item: T) => unknown, id: (item: T) => number): T[] {
  const ordered = items.toSorted((a, b) => id(a) - id(b));
  return [...new Map(ordered.map((item) => [JSON.stringify(key(item)), item])).values()];
}
