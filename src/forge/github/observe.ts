import type * as z from 'zod';
import { ForgeError, type ForgeQuery, type ForgeSnapshot, type Pull } from '../../model/forge.ts';
import { answered } from '../api-errors.ts';
import type { Api } from '../api.ts';
import { baseCi, pullCi, type Requirement, type Standard, unreadCi } from '../ci.ts';
import type { Host } from '../host.ts';
import { assertUsable, missingBase } from '../repository.ts';
import { requestedChanges } from '../reviews.ts';
import { isPullOf, mergedSince } from '../tracked.ts';
import { checksOf, isWhole, wholeCommit } from './checks.ts';
import { graphql } from './graphql.ts';
import { MERGED_PULLS, ONE_PULL, OPEN_PULLS } from './queries.ts';
import { type BaseRef, type PullNode, pullReply, pullsReply, type Repository, type RuleParameters } from './replies.ts';

type Usable = Repository & { ref: BaseRef };

const PAGE_SIZE = 50;
const SMALLEST_PAGE = 6;

export async function observe(host: Host, { base, tracked }: ForgeQuery): Promise<ForgeSnapshot> {
  const { api, checkout } = host;
  const open = await openPulls(api, base);
  const { nodes } = open;
  let { ref } = open;
  for (const change of tracked) {
    if (nodes.some((node) => isPullOf(change, factsOf(node, base)))) continue;
    if (change.number === undefined) {
      const reply = await read(api, base, MERGED_PULLS, { branch: change.branch }, pullsReply);
      for (const node of reply.pullRequests.nodes) {
        if (await mergedSince(checkout, change, factsOf(node, base))) nodes.push(node);
      }
      ref = reply.ref;
    } else {
      const reply = await readPull(api, base, change.number);
      if (reply.pullRequest) nodes.push(reply.pullRequest);
      ref = reply.ref;
    }
  }

  const baseChecks = checksOf(await wholeCommit(api, ref.target.oid, ref.target), 'base');
  const standard = { ci: host.ci, required: requirementsOf(ref), baseChecks };
  const approvals = Math.max(0, ...rulesOf(ref).map((rule) => rule.requiredApprovingReviewCount ?? 0));
  const pulls: Pull[] = [];
  for (const node of nodes) {
    const facts = factsOf(node, base);
    // Only what the orchestrator may act on is worth further requests.
    const ours = facts.state === 'open' && tracked.some((change) => isPullOf(change, facts));
    const verdict = await reviewsOf(api, node, approvals, ours);
    pulls.push({ ...facts, ...verdict, ci: await ciOf(api, node, standard, ours) });
  }
  return { hosted: true, base: { sha: ref.target.oid, ci: baseCi(standard) }, pulls };
}

export async function readPull(
  api: Api,
  base: string,
  number: number,
): Promise<Usable & { pullRequest: PullNode | null }> {
  return read(api, base, ONE_PULL, { number }, pullReply);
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
    labels: node.labels.nodes.map(({ name }) => name),
    mergeable: node.mergeable === 'MERGEABLE' ? 'yes' : node.mergeable === 'CONFLICTING' ? 'conflict' : 'unknown',
    inMergeQueue: node.isInMergeQueue,
  };
}

async function openPulls(api: Api, base: string): Promise<{ nodes: PullNode[]; ref: BaseRef }> {
  const nodes: PullNode[] = [];
  let size = PAGE_SIZE;
  let after: string | null = null;
  for (;;) {
    try {
      const variables: Record<string, unknown> = { size, after };
      const { pullRequests, ref } = await read(api, base, OPEN_PULLS, variables, pullsReply);
      const { hasNextPage, endCursor } = pullRequests.pageInfo;
      nodes.push(...pullRequests.nodes);
      if (!hasNextPage) return { nodes, ref };
      if (!endCursor || endCursor === after) throw new ForgeError('The list of pull requests does not end.');
      after = endCursor;
    } catch (error) {
      // GitHub cuts a query off after ten seconds.
      if (!answered(error, 502, 504) || size <= SMALLEST_PAGE) throw error;
      size = Math.floor(size / 2);
    }
  }
}

async function read<T extends Repository>(
  api: Api,
  base: string,
  query: string,
  variables: Record<string, unknown>,
  schema: z.ZodType<{ repository: T }>,
): Promise<T & Usable> {
  const names = { owner: api.address.owner, repo: api.address.repo, base, ref: `refs/heads/${base}` };
  const { repository } = await graphql(api, query, { ...names, ...variables }, schema);
  assertUsable(api, {
    archived: repository.isArchived,
    // An App has no role in a repository, and so gets null.
    canPush: !['READ', 'TRIAGE'].includes(repository.viewerPermission ?? ''),
    canSquash: repository.squashMergeAllowed || repository.mergeQueue !== null,
  });
  if (!repository.ref) throw missingBase(api, base);
  return { ...repository, ref: repository.ref };
}

async function ciOf(api: Api, node: PullNode, standard: Standard, ours: boolean): Promise<Pull['ci']> {
  // Just after a push, the last commit listed can still be the old head.
  const listed = node.commits.nodes.find(({ commit }) => commit.oid === node.headRefOid)?.commit;
  const commit = ours ? await wholeCommit(api, node.headRefOid, listed) : listed;
  return commit && isWhole(commit) ? pullCi(checksOf(commit, 'pull'), standard) : unreadCi();
}

async function reviewsOf(
  api: Api,
  { number, reviewDecision, latestOpinionatedReviews }: PullNode,
  approvals: number,
  ours: boolean,
): Promise<Pick<Pull, 'awaitsHuman' | 'requestedChanges'>> {
  const reviews = latestOpinionatedReviews.nodes.filter((review) => review.authorCanPushToRepository);
  const objections = reviews
    .filter(({ state }) => state === 'CHANGES_REQUESTED')
    .map(({ fullDatabaseId, author, body }) => ({ id: fullDatabaseId, author: author?.login ?? 'Someone', body }));
  // An administrator's token may merge past the rules, so they are kept here and not left to GitHub.
  const awaitsHuman =
    objections.length > 0 ||
    (reviewDecision ?? 'APPROVED') !== 'APPROVED' ||
    reviews.filter(({ state }) => state === 'APPROVED').length < approvals;
  return { awaitsHuman, requestedChanges: ours ? await requestedChanges(api, number, objections) : undefined };
}

/** Rulesets and classic branch protection are separate, and both apply. */
function requirementsOf(ref: BaseRef): Requirement[] {
  const classic = [ref.refUpdateRule, ref.branchProtectionRule].flatMap(
    (rule) => rule?.requiredStatusCheckContexts ?? [],
  );
  const ruled = rulesOf(ref).flatMap((rule) => rule.requiredStatusChecks ?? []);
  return [
    ...classic.map((name) => ({ name })),
    ...ruled.map(({ context, integrationId }) => ({ name: context, app: integrationId ?? undefined })),
  ];
}

function rulesOf({ rules }: BaseRef): RuleParameters[] {
  return rules?.nodes.flatMap(({ parameters }) => parameters ?? []) ?? [];
}
