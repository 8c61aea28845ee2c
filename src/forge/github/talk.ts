import * as z from 'zod';
import type { Remark, TalkDesk, TalkStamp } from '../../model/talk.ts';
import { COMMENTS, commentSchema, commonTalk, remarkOf } from '../github-style/talk.ts';
import type { Api } from '../hosted/api.ts';
import { everyPage } from './pages.ts';
import type { PullQuery } from './queries.ts';

const PULL = 'GET /repos/{owner}/{repo}/pulls/{number}';
const VERDICTS: Record<string, Remark['verdict']> = { APPROVED: 'approve', CHANGES_REQUESTED: 'object' };

const reviewSchema = commentSchema.omit({ created_at: true }).extend({
  state: z.string(),
  commit_id: z.string().nullish(),
  submitted_at: z.string().nullish(),
});
const lineSchema = commentSchema.extend({
  pull_request_review_id: z.number().nullish(),
  in_reply_to_id: z.number().nullish(),
  path: z.string(),
  line: z.number().nullish(),
  original_line: z.number().nullish(),
});

export function githubTalk(api: Api): TalkDesk {
  return { ...commonTalk(api), remarks: (number) => remarks(api, number) };
}

async function remarks(api: Api, number: number): Promise<Remark[]> {
  const [comments, reviews] = await Promise.all([
    everyPage(api, COMMENTS, { number }, commentSchema),
    everyPage(api, `${PULL}/reviews`, { number }, reviewSchema),
  ]);
  const sent = reviews.filter(({ state }) => state !== 'PENDING' && state !== 'DISMISSED');
  // A review's own list of comments has no `line`, and this one has.
  const lines = sent.length > 0 ? await everyPage(api, `${PULL}/comments`, { number }, lineSchema) : [];
  return [
    ...comments.map((comment) => remarkOf('comment', comment, comment.created_at)),
    ...sent.flatMap((review) => {
      const [at, sha] = [review.submitted_at ?? '', review.commit_id ?? undefined];
      const own = lines.filter((line) => line.pull_request_review_id === review.id);
      return [
        ...own.map((one) => {
          const place = {
            path: one.path,
            line: one.line ?? one.original_line ?? undefined,
            thread: String(one.in_reply_to_id ?? one.id),
          };
          return { ...remarkOf('line', one, at), place };
        }),
        { ...remarkOf('review', review, at), verdict: VERDICTS[review.state], sha },
      ];
    }),
  ];
}

/** A comment on a line always comes in a review, so these two tell of everything. */
const LATEST = `comments(last: 1) { totalCount nodes { id } }
  reviews(last: 1, states: [APPROVED, CHANGES_REQUESTED, COMMENTED, DISMISSED]) { totalCount nodes { id } }`;

/** The stamps come with the pull requests, so that a quiet tick stays at one request. */
export function withStampsOf(numbers: number[], query: PullQuery): PullQuery {
  const pulls = numbers.map((number) => `talk${number}: pullRequest(number: ${number}) { ${LATEST} }`);
  return { ...query, selection: [query.selection, ...pulls].join('\n') };
}

const latest = z.object({ totalCount: z.number(), nodes: z.array(z.object({ id: z.string() })) });
const stampSchema = z.object({ comments: latest, reviews: latest }).nullable();

export function readStamps(api: Api, reply: unknown, numbers: number[]): TalkStamp[] {
  const { repository } = api.parse(reply, z.object({ repository: z.record(z.string(), z.unknown()) }));
  return numbers.flatMap((number) => {
    const lists = api.parse(repository[`talk${number}`], stampSchema);
    if (!lists) return [];
    const parts = [lists.comments, lists.reviews].flatMap(({ totalCount, nodes }) =>
      nodes.map(({ id }) => `${totalCount}:${id}`),
    );
    return { number, stamp: parts.join() };
  });
}
