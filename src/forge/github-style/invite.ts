import * as z from 'zod';
import { answered } from '../hosted/api-errors.ts';
import type { Api } from '../hosted/api.ts';

const REPO = '/repos/{owner}/{repo}';
const labelsSchema = z.array(z.object({ name: z.string() }));

/** Puts labels on a new pull request and asks its reviewers. Returns what the forge would not take. */
export async function invite(
  api: Api,
  number: number,
  { labels, reviewers }: { labels: string[]; reviewers: string[] },
): Promise<string[]> {
  const refused: string[] = [];
  const noting =
    (what: string) =>
    (error: unknown): undefined => {
      if (!answered(error, 400, 403, 404, 422)) throw error;
      refused.push(`${what} (${error.said || error.status})`);
    };
  if (labels.length > 0) {
    const reply = await api
      .send(`POST ${REPO}/issues/{number}/labels`, { number, data: { labels } }, labelsSchema)
      .catch(noting('its labels'));
    // Gitea passes over a label that the repository lacks.
    for (const label of reply ? labels : [])
      if (!reply?.data.some(({ name }) => name.toLowerCase() === label.toLowerCase()))
        refused.push(`the label ${label} (the repository has none of that name)`);
  }
  // One at a time, since one name that is refused takes the others with it.
  for (const name of reviewers) {
    const team = name.split('/')[1];
    const data = team === undefined ? { reviewers: [name] } : { team_reviewers: [team] };
    await api
      .send(`POST ${REPO}/pulls/{number}/requested_reviewers`, { number, data }, z.unknown())
      .catch(noting(`the reviewer ${name}`));
  }
  return refused;
}
