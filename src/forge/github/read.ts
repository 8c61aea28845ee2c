import type * as z from 'zod';
import { refusedIssues } from '../github-style/issue-desk.ts';
import type { Api } from '../hosted/api.ts';
import { assertUsable, missingBase } from '../hosted/repository.ts';
import { attempt, explain, type Problem } from './graphql.ts';
import { type Extra, EXTRAS, ONE_PULL, type PullQuery, queryText } from './queries.ts';
import { type BaseRef, type PullNode, pullReply, type Repository } from './replies.ts';
import { type Rules, rulesShown, UPGRADE } from './rules.ts';

export type Usable = Repository & { ref: BaseRef; rules: Rules };

/** Null or absent, each of these is made up for with REST. */
const REPLACEABLE = new Set<unknown>(['rules', 'refUpdateRule', 'branchProtectionRule', 'latestOpinionatedReviews']);

/** An error in a query's text may name only the inner field that the server lacks. */
const INNER: Partial<Record<Extra, RegExp>> = {
  rules: /Parameters\b/,
  latestOpinionatedReviews: /\b(?:authorCanPushToRepository|writersOnly)\b/,
};

/** What each server has refused, so that it is asked for once in a process. */
const refusals = new WeakMap<Api, Set<Extra>>();

export function refusedBy(api: Api): Set<Extra> {
  const refused = refusals.get(api) ?? new Set<Extra>();
  refusals.set(api, refused);
  return refused;
}

/** Reads pull requests and their base, without the fields that this server or token refuses. */
export async function read<T extends Repository>(
  api: Api,
  base: string,
  query: PullQuery,
  variables: Record<string, unknown>,
  schema: z.ZodType<{ repository: T }>,
): Promise<T & Usable & { reply: unknown }> {
  const refused = refusedBy(api);
  const names = { owner: api.address.owner, repo: api.address.repo, base, ref: `refs/heads/${base}` };
  const { data, problems } = await attempt(api, queryText(query, refused), { ...names, ...variables });

  const faults = problems.filter((problem) => !isAnswer(problem));
  if (faults[0]) {
    const blamed = EXTRAS.filter((field) => !refused.has(field) && faults.some((fault) => blames(fault, field, data)));
    if (faults[0].path?.[1] === 'issues') refusedIssues(api, explain(api, faults[0]));
    if (blamed.length === 0) throw explain(api, faults[0]);
    for (const field of blamed) refused.add(field);
    return read(api, base, query, variables, schema);
  }

  const { repository } = api.parse(data, schema);
  const { ref, viewerPermission } = repository;
  assertUsable(api, {
    archived: repository.isArchived ?? false,
    // An App has no role in a repository, and so gets null.
    canPush: !['READ', 'TRIAGE'].includes(viewerPermission ?? ''),
    canSquash: repository.squashMergeAllowed || Boolean(repository.mergeQueue),
  });
  if (!ref) throw missingBase(api, base);
  return { ...repository, reply: data, ref, rules: rulesShown(ref, viewerPermission === 'ADMIN', problems) };
}

export async function readPull(
  api: Api,
  base: string,
  number: number,
): Promise<Usable & { pullRequest: PullNode | null }> {
  return read(api, base, ONE_PULL, { number }, pullReply);
}

/** The errors that leave the rest of the reply whole. */
function isAnswer({ type, message, path }: Problem): boolean {
  // The path of an error in the query's text starts with the operation, and there is no reply to keep.
  if (path?.[0] !== 'repository') return false;
  const field = path.at(-1);
  if (/^(pullRequest|(?:own|talk)\d+)$/.test(String(field))) return type === 'NOT_FOUND';
  return REPLACEABLE.has(field) || (field === 'mergeQueue' && UPGRADE.test(message));
}

function blames({ message, path }: Problem, field: Extra, data: unknown): boolean {
  // Only a server that does not know the field has no merge queue, or no blockers. Any other error says nothing of them.
  if (data !== undefined)
    return !/mergeQueue|blockedBy|subIssues|parent/i.test(field) && Boolean(path?.includes(field));
  return (
    Boolean(path?.includes(field)) || message.split(/['"]/).includes(field) || Boolean(INNER[field]?.test(message))
  );
}
