import * as z from 'zod';
import type { Remark, TalkDesk, TalkStamp } from '../../model/talk.ts';
import { COMMENTS, commentSchema, commonTalk, remarkOf } from '../github-style/talk.ts';
import { answered, ifMissingOrForbidden } from '../hosted/api-errors.ts';
import type { Api } from '../hosted/api.ts';
import { everyPage, readPull, recentlyClosed, REPO } from './reads.ts';

const REVIEWS = `GET ${REPO}/pulls/{number}/reviews`;
const VERDICTS: Record<string, Remark['verdict']> = { APPROVED: 'approve', REQUEST_CHANGES: 'object' };

const reviewSchema = commentSchema.omit({ created_at: true }).extend({
  state: z.string(),
  commit_id: z.string(),
  submitted_at: z.string(),
  dismissed: z.boolean(),
  comments_count: z.number(),
});
const lineSchema = commentSchema.extend({ path: z.string(), position: z.number(), original_position: z.number() });

export function giteaTalk(api: Api): TalkDesk {
  const common = commonTalk(api);
  return {
    ...common,
    canWrite: async (login) => (await common.canWrite(login)) ?? isAssignable(api, login),
    remarks: async (number) => (await Promise.all([comments(api, number), reviews(api, number)])).flat(),
  };
}

/** Only for pull requests that have ended. A review in the same second as an earlier change leaves a stamp as it was. */
export async function readStamps(api: Api, ended: number[]): Promise<TalkStamp[]> {
  const pulls = ended.length > 0 ? await recentlyClosed(api) : [];
  return pulls.flatMap(({ number, updated_at: at, comments: count }) =>
    ended.includes(number) ? { number, stamp: `${at} ${count}` } : [],
  );
}

async function comments(api: Api, number: number): Promise<Remark[]> {
  try {
    // It has no pages.
    const { data } = await api.send(COMMENTS, { number }, z.array(commentSchema).nullable());
    return (data ?? []).map((comment) => remarkOf('comment', comment, comment.created_at));
  } catch (error) {
    if (!answered(error, 403)) throw error;
    // A token with no scope for issues is still told how many there are.
    const count = (await readPull(api, number))?.comments;
    return count ? [{ id: `unread-${count}`, by: 'somebody', body: '', at: 0, unread: true }] : [];
  }
}

async function reviews(api: Api, number: number): Promise<Remark[]> {
  const found: Remark[] = [];
  for (const review of await everyPage(api, REVIEWS, { number }, reviewSchema)) {
    const { id, state, dismissed, commit_id: sha, submitted_at: at } = review;
    if (state === 'PENDING' || state === 'REQUEST_REVIEW') continue;
    const lines =
      review.comments_count > 0
        ? (await api.send(`${REVIEWS}/{id}/comments`, { number, id }, z.array(lineSchema))).data
        : [];
    for (const one of lines) {
      const line = one.position || one.original_position;
      found.push({
        ...remarkOf('line', one, one.created_at),
        place: { path: one.path, line, thread: `${one.path}:${line}` },
      });
    }
    // Gitea also dismisses a review when its author sends another, so its words still count.
    if (!dismissed || state !== 'APPROVED')
      found.push({
        ...remarkOf('review', review, at),
        verdict: dismissed ? undefined : VERDICTS[state],
        sha: sha || undefined,
      });
  }
  return found;
}

/** Only an administrator may ask for somebody's rights. Every writer can be assigned, but in an organisation so can a team that reads. */
async function isAssignable(api: Api, login: string): Promise<boolean | undefined> {
  const { data } = await api.send(`GET ${REPO}/assignees`, {}, z.array(z.object({ login: z.string() })));
  if (!data.some((user) => user.login === login)) return false;
  return api.send(`GET ${REPO}/teams`, {}, z.unknown()).then(
    () => undefined,
    (error: unknown) => (answered(error, 405) ? true : ifMissingOrForbidden(error)),
  );
}
