import * as z from 'zod';
import type { Pull } from '../../model/forge.ts';
import { printable } from '../../model/text/text.ts';
import type { Api } from './api.ts';

/** A standing request for changes, from someone with write access. */
export interface Objection {
  id: string;
  author: string;
  body: string;
}

const TEXT_LIMIT = 20_000;

const commentsSchema = z.array(
  z.object({ path: z.string(), body: z.string(), line: z.number().nullish(), position: z.number().nullish() }),
);

/**
 * Only the reviews' own comments are read. A reply to one, which anyone may write, belongs to another review.
 * `lineKey` has the line of the file: GitHub's `position` counts lines of the diff, and Gitea's those of the file.
 */
export async function requestedChanges(
  api: Api,
  number: number,
  objections: Objection[],
  lineKey: 'line' | 'position',
): Promise<Pull['requestedChanges']> {
  const ordered = objections.toSorted((a, b) => Number(b.id) - Number(a.id));
  const parts: string[] = [];
  for (const { id, author, body } of ordered) {
    const route = 'GET /repos/{owner}/{repo}/pulls/{number}/reviews/{id}/comments';
    const { data } = await api.send(route, { number, id, per_page: 100 }, commentsSchema);
    const comments = data.map((comment) => {
      const line = comment[lineKey];
      return `${comment.path}${line ? `:${line}` : ''}: ${comment.body}`;
    });
    parts.push([`${author} requested changes:`, body, ...comments].filter(Boolean).join('\n'));
  }
  return ordered[0] && { id: ordered[0].id, text: printable(parts.join('\n\n')).slice(0, TEXT_LIMIT) };
}
