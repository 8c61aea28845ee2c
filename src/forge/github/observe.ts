import { type Ci, ForgeError, type ForgeQuery, type ForgeSnapshot, type Pull } from '../../model/forge.ts';
import type { IssueListing } from '../../model/issue.ts';
import { answered } from '../hosted/api-errors.ts';
import type { Api } from '../hosted/api.ts';
import { baseCi, type Check, pullCi, type Standard, unreadCi } from '../hosted/ci.ts';
import type { Host } from '../hosted/host.ts';
import { requestedChanges } from '../hosted/reviews.ts';
import { isPullOf, mergedSince } from '../hosted/tracked.ts';
import { checksOf, isWhole, wholeCommit } from './checks.ts';
import { readIssues, withIssues } from './issues.ts';
import { opinionsShown, readOpinions } from './opinions.ts';
import { MERGED_PULLS, OPEN_PULLS } from './queries.ts';
import { read, readPull, type Usable } from './read.ts';
import { type PullNode, pullsReply } from './replies.ts';
import { wholeRules } from './rules.ts';

interface Seen {
  node: PullNode;
  /** Only what the orchestrator may act on is worth further requests. */
  ours: boolean;
  /** Absent when they have not all been read. */
  checks: Check[] | undefined;
}

const PAGE_SIZE = 50;
const SMALLEST_PAGE = 6;

export async function observe(host: Host, query: ForgeQuery): Promise<ForgeSnapshot> {
  const { api } = host;
  const { base, tracked } = query;
  const { nodes, last, issues } = await allPulls(host, query);
  const { target } = last.ref;
  const baseChecks = checksOf(await wholeCommit(api, target.oid, target), 'base');
  const seen: Seen[] = [];
  for (const node of nodes) {
    const facts = factsOf(node, base);
    const ours = facts.state === 'open' && tracked.some((change) => isPullOf(change, facts));
    seen.push({ node, ours, checks: await readChecks(api, node, ours) });
  }

  // Rules that were hidden cost further requests, so they are read only when something may be done on their word.
  const shown = { ci: host.ci, required: last.rules.required, baseChecks };
  const decisive = baseCi(shown).state === 'fail' || seen.some((one) => one.ours && hasEnded(ciOf(one, shown)));
  const { required, approvals } = decisive ? await wholeRules(api, base, last.rules) : last.rules;
  const standard = { ...shown, required };
  const pulls: Pull[] = [];
  for (const one of seen) {
    const ci = ciOf(one, standard);
    pulls.push({ ...factsOf(one.node, base), ...(await reviewsOf(api, one, ci, approvals)), ci });
  }
  return { hosted: true, base: { sha: target.oid, ci: baseCi(standard) }, pulls, issues };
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
    draft: node.isDraft,
    fork: node.isCrossRepository,
    labels: node.labels?.nodes.map(({ name }) => name) ?? [],
    mergeable: node.mergeable === 'MERGEABLE' ? 'yes' : node.mergeable === 'CONFLICTING' ? 'conflict' : 'unknown',
    inMergeQueue: node.isInMergeQueue ?? false,
  };
}

/** The open pull requests and the tracked ones that have ended, with the last reply that was read. */
async function allPulls(
  { api, checkout }: Host,
  { base, tracked, issueLabels }: ForgeQuery,
): ReturnType<typeof openPulls> {
  const found = await openPulls(api, base, issueLabels);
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

async function openPulls(
  api: Api,
  base: string,
  labels?: string[],
): Promise<{ nodes: PullNode[]; last: Usable; issues?: IssueListing }> {
  let issues: IssueListing | undefined;
  const nodes: PullNode[] = [];
  let size = PAGE_SIZE;
  let after: string | null = null;
  for (;;) {
    try {
      const variables: Record<string, unknown> = { size, after, ...(!issues && { labels }) };
      const asked = labels && !issues ? withIssues(OPEN_PULLS) : OPEN_PULLS;
      const { pullRequests, reply, ...last } = await read(api, base, asked, variables, pullsReply);
      if (labels) issues ??= await readIssues(api, reply, { labels, size });
      const { hasNextPage, endCursor } = pullRequests.pageInfo;
      nodes.push(...pullRequests.nodes);
      if (!hasNextPage) return { nodes, last, issues };
      if (!endCursor || endCursor === after) throw new ForgeError('The list of pull requests does not end.');
      after = endCursor;
    } catch (error) {
      // GitHub cuts a query off after ten seconds.
      if (!answered(error, 502, 504) || size <= SMALLEST_PAGE) throw error;
      size = Math.floor(size / 2);
    }
  }
}

async function readChecks(api: Api, node: PullNode, ours: boolean): Promise<Check[] | undefined> {
  // Just after a push, the last commit listed can still be the old head.
  const listed = node.commits.nodes.find(({ commit }) => commit.oid === node.headRefOid)?.commit;
  const commit = ours ? await wholeCommit(api, node.headRefOid, listed) : listed;
  return commit && isWhole(commit) ? checksOf(commit, 'pull') : undefined;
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
): Promise<Pick<Pull, 'awaitsHuman' | 'requestedChanges'>> {
  const { number, reviewDecision } = node;
  const decisive = ours && (hasEnded(ci) || reviewDecision === 'CHANGES_REQUESTED');
  const opinions = opinionsShown(node) ?? (decisive ? await readOpinions(api, number) : []);
  const objections = opinions.filter(({ state }) => state === 'CHANGES_REQUESTED');
  // An administrator's token may merge past the rules, so they are kept here and not left to GitHub.
  const awaitsHuman =
    objections.length > 0 ||
    (reviewDecision ?? 'APPROVED') !== 'APPROVED' ||
    opinions.filter(({ state }) => state === 'APPROVED').length < approvals;
  return { awaitsHuman, requestedChanges: ours ? await requestedChanges(api, number, objections, 'line') : undefined };
}
