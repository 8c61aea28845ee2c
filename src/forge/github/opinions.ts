import * as z from 'zod';
import { ifMissing } from '../hosted/api-errors.ts';
import type { Api } from '../hosted/api.ts';
import { everyPage } from './pages.ts';
import type { PullNode } from './replies.ts';

/** The standing review of someone with write access. */
export interface Opinion {
  author: string;
  state: string;
}

const reviewSchema = z.object({
  state: z.string(),
  user: z.object({ login: z.string() }).nullable(),
});
const permissionSchema = z.object({ permission: z.string() });

/** Undefined where GraphQL did not show them. */
export function opinionsShown({ latestOpinionatedReviews }: PullNode): Opinion[] | undefined {
  return latestOpinionatedReviews?.nodes
    .filter((review) => review.authorCanPushToRepository)
    .map(({ state, author }) => ({ state, author: author?.login ?? 'Someone' }));
}

/** The same from REST, which lists every review and does not say who may write. */
export async function readOpinions(api: Api, number: number): Promise<Opinion[]> {
  const all = await everyPage(api, 'GET /repos/{owner}/{repo}/pulls/{number}/reviews', { number }, reviewSchema);
  const opinionated = all.filter(({ state }) => ['APPROVED', 'CHANGES_REQUESTED', 'DISMISSED'].includes(state));
  const opinions: Opinion[] = [];
  for (const [author, { state }] of new Map(opinionated.map((review) => [review.user?.login, review]))) {
    if (author === undefined || state === 'DISMISSED') continue;
    const route = 'GET /repos/{owner}/{repo}/collaborators/{author}/permission';
    const reply = await api.send(route, { author }, permissionSchema).catch(ifMissing);
    if (['admin', 'write'].includes(reply?.data.permission ?? '')) opinions.push({ state, author });
  }
  return opinions;
}
