import { type Ci, ForgeError, type ForgeQuery, type ForgeSnapshot, type Pull } from '../../model/forge.ts';
import type { IssueListing } from '../../model/issue.ts';
import type { TalkStamp } from '../../model/talk.ts';
import { answered } from '../hosted/api-errors.ts';
import type { Api, Host } from '../hosted/api.ts';
import {
  baseCi,
  type Check,
  isTest,
  needsPullChecks,
  pullCi,
  requiresChecks,
  type Standard,
  unreadCi,
} from '../hosted/ci.ts';
import { isPullOf, mergedSince } from '../hosted/tracked.ts';
import { checksOf, type GithubCheck, wholeCommit } from './checks.ts';
import { graphql } from './graphql.ts';
import { readIssues, withIssues } from './issues.ts';
import { opinionsShown, readOpinions } from './opinions.ts';
import { MERGED_PULLS, OPEN_PULLS, RECENT_CHECKS, withChecksOf } from './queries.ts';
import { read, readPull, type Usable } from './read.ts';
import { type Commit, ownChecksReply, type PullNode, pullsReply, recentReply } from './replies.ts';
import { wholeRules } from './rules.ts';
import { readStamps, withStampsOf } from './talk.ts';

interface Seen {
  node: PullNode;
  /** Only what the orchestrator may act on is worth further requests. */
  ours: boolean;
  /** Read for ours alone. */
  checks: Check[] | undefined;
}

interface Listed {
  nodes: PullNode[];
  /** The heads of tracked pull requests, with the first page of their checks. */
  commits: Commit[];
  /** The last reply that was read. */
  last: Usable;
  issues?: IssueListing;
  stamps: TalkStamp[];
  pageSize?: number;
}

const PAGE_SIZE = 50;
const SMALLEST_PAGE = 6;

export async function observe(host: Host, query: ForgeQuery): Promise<ForgeSnapshot> {
  const { api } = host;
  const { base, tracked } = query;
  const { nodes, commits, last, issues, stamps, pageSize } = await allPulls(host, query);
  const { target } = last.ref;
  const baseChecks = checksOf(await wholeCommit(api, target.oid, target), 'base');
  const seen: Seen[] = [];
  for (const node of nodes) {
    const facts = factsOf(node, base);
    const ours = facts.state === 'open' && tracked.some((change) => isPullOf(change, facts));
    seen.push({ node, ours, checks: ours ? await readChecks(api, node, commits) : undefined });
  }

  // Rules that were hidden cost further requests, so they are read only when something may be done on their word.
  const shown = { ci: host.ci, required: last.rules.required, baseChecks };
  const decisive = baseCi(shown).state === 'fail' || seen.some((one) => one.ours && hasEnded(ciOf(one, shown)));
  const { required, approvals } = decisive ? await wholeRules(api, base, last.rules) : last.rules;
  const standard: Standard = { ...shown, required };
  const pulls: Pull[] = [];
  for (const one of seen) {
    const ci = ciOf(one, standard);
    pulls.push({ ...factsOf(one.node, base), ...(await reviewsOf(api, one, ci, approvals)), ci });
  }
  const pullFails = pulls.some(({ ci }) => ci.state === 'fail');
  if (needsPullChecks(standard, pullFails))
    standard.pullChecks = [...seen.flatMap(({ checks }) => checks ?? []), ...(await recentPullChecks(api, base))];
  const ci = baseCi({ ...standard, baseChecks: withSafeReruns(baseChecks, standard) });
  const checks = requiresChecks(required) || (!decisive && last.rules.hidden.length > 0);
  const demands = { checks, upToDate: last.rules.upToDate === true, queue: Boolean(last.mergeQueue) };
  return { hosted: true, base: { sha: target.oid, ci }, pulls, issues, stamps, pageSize, demands };
}

export function factsOf(node: PullNode, base: string): Omit<Pull, 'ci' | 'awaitsHuman'> {
  // One that has been pointed at another branch is over, as far as this base goes.
  const state = node.baseRefName === base ? node.state : 'CLOSED';
  return {
    number: node.number,
    url: node.url,
    title: node.title,
    branch: node.headRefName,
    head: node.headRefOid,
    state: state === 'OPEN' ? 'open' : state === 'MERGED' ? 'merged' : 'closed',
    ...(state === 'MERGED' && { mergeCommit: node.mergeCommit?.oid }),
    ...(node.baseRefName !== base && { elsewhere: node.baseRefName }),
    draft: node.isDraft,
    fork: node.isCrossRepository,
    labels: node.labels?.nodes.map(({ name }) => name) ?? [],
    mergeable: node.mergeable === 'MERGEABLE' ? 'yes' : node.mergeable === 'CONFLICTING' ? 'conflict' : 'unknown',
    inMergeQueue: node.isInMergeQueue ?? false,
    queueCommit: node.mergeQueueEntry?.headCommit?.oid,
  };
}

/** The open pull requests and the tracked ones that have ended. */
async function allPulls({ api, checkout }: Host, query: ForgeQuery): Promise<Listed> {
  const { base, tracked } = query;
  const found = await openPulls(api, query);
  const { nodes } = found;
  for (const change of tracked) {
    if (nodes.some((node) => isPullOf(change, factsOf(node, base)))) continue;
    if (change.number === undefined) {
      const reply = await read(api, base, MERGED_PULLS, { branch: change.branch }, pullsReply);
      for (const node of reply.pullRequests.nodes) {
        if (await mergedSince(checkout, change, factsOf(node, base))) nodes.push(node);
      }
      found.last = reply;
    } else {
      const reply = await readPull(api, base, change.number);
      if (reply.pullRequest) nodes.push(reply.pullRequest);
      found.last = reply;
    }
  }
  return found;
}

async function openPulls(api: Api, query: ForgeQuery): Promise<Listed> {
  const { base, tracked, issueLabels: labels, pageSize = PAGE_SIZE } = query;
  let issues: IssueListing | undefined;
  const nodes: PullNode[] = [];
  const commits: Commit[] = [];
  const stamps: TalkStamp[] = [];
  const numbers = [...new Set(tracked.flatMap(({ number }) => number ?? []))];
  let size = pageSize;
  let after: string | null = null;
  for (;;) {
    try {
      const variables: Record<string, unknown> = { size, after, ...(!issues && { labels }) };
      const own = numbers.slice(nodes.length, nodes.length + size);
      const talks = after === null ? (query.talks ?? []) : [];
      const asked = withStampsOf(talks, withChecksOf(own, labels && !issues ? withIssues(OPEN_PULLS) : OPEN_PULLS));
      const { pullRequests, reply, ...last } = await read(api, base, asked, variables, pullsReply);
      if (labels) issues ??= await readIssues(api, reply, { labels, size });
      const { hasNextPage, endCursor } = pullRequests.pageInfo;
      nodes.push(...pullRequests.nodes);
      stamps.push(...readStamps(api, reply, talks));
      const heads = Object.values(api.parse(reply, ownChecksReply(own)).repository);
      commits.push(...heads.flatMap((head) => head?.commits.nodes.map(({ commit }) => commit) ?? []));
      if (!hasNextPage) return { nodes, commits, last, issues, stamps, ...(size < pageSize && { pageSize: size }) };
      if (!endCursor || endCursor === after) throw new ForgeError('The list of pull requests does not end.');
      after = endCursor;
    } catch (error) {
      // GitHub cuts a query off after ten seconds.
      if (!answered(error, 502, 504) || size <= SMALLEST_PAGE) throw error;
      size = Math.floor(size / 2);
    }
  }
}

/** Just after a push, the last commit listed can still be the old head, and so not among `commits`. */
async function readChecks(api: Api, { headRefOid: head }: PullNode, commits: Commit[]): Promise<Check[]> {
  const listed = commits.find(({ oid }) => oid === head);
  return checksOf(await wholeCommit(api, head, listed), 'pull');
}

function ciOf({ checks }: Seen, standard: Standard): Ci {
  return checks ? pullCi(checks, standard) : unreadCi();
}

function hasEnded({ state }: Ci): boolean {
  return state !== 'pending' && state !== 'silent';
}

async function reviewsOf(
  api: Api,
  { node, ours }: Seen,
  ci: Ci,
  approvals: number,
): Promise<Pick<Pull, 'awaitsHuman' | 'objectors'>> {
  const { number, reviewDecision } = node;
  const decisive = ours && (hasEnded(ci) || reviewDecision === 'CHANGES_REQUESTED');
  const opinions = opinionsShown(node) ?? (decisive ? await readOpinions(api, number) : []);
  const objections = opinions.filter(({ state }) => state === 'CHANGES_REQUESTED');
  // An administrator's token may merge past the rules, so they are kept here and not left to GitHub.
  const awaitsHuman =
    objections.length > 0 ||
    (reviewDecision ?? 'APPROVED') !== 'APPROVED' ||
    opinions.filter(({ state }) => state === 'APPROVED').length < approvals;
  return { awaitsHuman, objectors: objections.map(({ author }) => author) };
}

/** The checks of the latest pull requests, whoever's they are. */
async function recentPullChecks(api: Api, base: string): Promise<Check[]> {
  const { owner, repo } = api.address;
  const { nodes } = (await graphql(api, RECENT_CHECKS, { owner, repo, base }, recentReply)).repository.pullRequests;
  // A stranger can give a job any name, and a head that was fast-forwarded has the base's own runs on it.
  return nodes.flatMap(({ isCrossRepository, mergeCommit, commits }) =>
    commits.nodes.flatMap(({ commit }) =>
      isCrossRepository || commit.oid === mergeCommit?.oid ? [] : checksOf(commit, 'pull'),
    ),
  );
}

/** GitHub reruns all of a workflow's failed and cancelled jobs together, so it is only asked where each is a test. */
function withSafeReruns(checks: GithubCheck[], standard: Standard): GithubCheck[] {
  const failed = checks.filter(({ state }) => state === 'fail');
  // Where no job has failed, the whole workflow would run again.
  const risky = new Set(failed.filter((check) => check.workflow || !isTest(check, standard)).map(({ run }) => run));
  return checks.map((check) => (risky.has(check.run) ? { ...check, attempt: undefined } : check));
}
