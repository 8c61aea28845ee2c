import * as z from 'zod';
import { ForgeError, type Pull } from '../../model/forge.ts';
import { restPullSchema } from '../github-style/writes.ts';
import { fullName, ifMissing } from '../hosted/api-errors.ts';
import type { Api } from '../hosted/api.ts';
import { assertUsable, missingBase, ownerFault } from '../hosted/repository.ts';

export type Facts = Omit<Pull, 'ci' | 'awaitsHuman'>;
export type GiteaPull = z.infer<typeof pullSchema>;
export type Branch = z.infer<typeof branchSchema>;

export const REPO = '/repos/{owner}/{repo}';
const PAGE_SIZE = 50;
const MAX_PAGES = 200;

const sha = z.string().regex(/^[0-9a-f]{40,64}$/);

const pullSchema = z.intersection(
  restPullSchema,
  z.object({
    head: z.object({ sha: z.string(), label: z.string() }),
    labels: z.array(z.object({ name: z.string() })).nullable(),
    draft: z.boolean().optional(),
    mergeable: z.boolean(),
    merged: z.boolean(),
    updated_at: z.string().optional(),
    comments: z.number().optional(),
    merge_commit_sha: z.string().nullable(),
  }),
);

const branchSchema = z.object({
  commit: z.object({ id: sha }),
  required_approvals: z.number(),
  enable_status_check: z.boolean(),
  status_check_contexts: z.array(z.string()).nullable(),
});

const repositorySchema = z.object({
  empty: z.boolean(),
  archived: z.boolean(),
  has_pull_requests: z.boolean(),
  allow_squash_merge: z.boolean(),
  permissions: z.object({ push: z.boolean() }),
});

export async function checkRepository(api: Api): Promise<{ empty: boolean }> {
  const { data } = await api.send(`GET ${REPO}`, {}, repositorySchema);
  if (!data.has_pull_requests) {
    throw ownerFault(`Pull requests are turned off for ${fullName(api.address)}. Allow them in its settings.`);
  }
  assertUsable(api, { archived: data.archived, canPush: data.permissions.push, canSquash: data.allow_squash_merge });
  return data;
}

export async function readBranch(api: Api, branch: string): Promise<Branch> {
  const reply = await api.send(`GET ${REPO}/branches/{branch}`, { branch }, branchSchema).catch(ifMissing);
  if (!reply) throw missingBase(api, branch);
  return reply.data;
}

export async function openPulls(api: Api): Promise<GiteaPull[]> {
  return everyPage(api, `GET ${REPO}/pulls`, { state: 'open', sort: 'oldest' }, pullSchema);
}

/** Gitea cannot list by branch. A pull request whose number was never recorded is a recent one. */
export async function recentlyClosed(api: Api): Promise<GiteaPull[]> {
  const filter = { state: 'closed', sort: 'recentupdate', limit: PAGE_SIZE };
  return (await api.send(`GET ${REPO}/pulls`, filter, z.array(pullSchema))).data;
}

export async function readPull(api: Api, number: number): Promise<GiteaPull | undefined> {
  return (await api.send(`GET ${REPO}/pulls/{number}`, { number }, pullSchema).catch(ifMissing))?.data;
}

export async function factsOf(api: Api, pull: GiteaPull, base: string): Promise<Facts> {
  const { number, head } = pull;
  // One that has been pointed at another branch is over, as far as this base goes.
  const state = pull.base.ref !== base ? 'closed' : pull.merged ? 'merged' : pull.state === 'open' ? 'open' : 'closed';
  return {
    number,
    url: pull.html_url,
    title: pull.title,
    // `ref` is lost when the branch is deleted.
    branch: head.label || head.ref,
    head: state === 'merged' ? await mergedHead(api, number) : head.sha,
    state,
    ...(state === 'merged' && { mergeCommit: pull.merge_commit_sha ?? undefined }),
    ...(pull.base.ref !== base && { elsewhere: pull.base.ref }),
    draft: pull.draft ?? false,
    fork: isFork(pull),
    labels: pull.labels?.map(({ name }) => name) ?? [],
    // False may also mean a draft, or that Gitea is still looking.
    mergeable: pull.mergeable ? 'yes' : 'unknown',
    inMergeQueue: false,
  };
}

/** Anyone who can read may open one without a fork, by pushing to refs/for/. It has no branch. */
export function isFork({ head, base }: GiteaPull): boolean {
  return head.repo?.id !== base.repo?.id || head.label === '';
}

/** Pages go by number, so a list that changes on the way can drop an entry. It is then read again. */
export async function everyPage<T>(
  api: Api,
  route: string,
  parameters: Record<string, unknown>,
  item: z.ZodType<T>,
): Promise<T[]> {
  let items: T[] = [];
  let total: number | undefined;
  for (let page = 1, requests = 0; requests < MAX_PAGES; requests++) {
    const reply = await api.send(route, { ...parameters, page, limit: PAGE_SIZE }, z.array(item).nullable());
    const count = Number(reply.headers['x-total-count'] ?? Infinity);
    if (page > 1 && count !== total) {
      [items, page] = [[], 1];
      continue;
    }
    [items, total, page] = [[...items, ...(reply.data ?? [])], count, page + 1];
    if (!reply.data?.length || items.length >= total) return items;
  }
  throw new ForgeError(
    `A list on ${api.address.site.host} kept changing while it was read. The next tick tries again.`,
  );
}

/** `head.sha` goes on following the branch after the merge, and would pass later commits off as merged. */
async function mergedHead(api: Api, number: number): Promise<string> {
  const refs = z.tuple([z.object({ object: z.object({ sha }) })]);
  return (await api.send(`GET ${REPO}/git/refs/pull/{number}/head`, { number }, refs)).data[0].object.sha;
}
