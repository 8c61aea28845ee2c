// Gitea's REST API follows GitHub's. This folder has the routes that the two share.
import * as z from 'zod';
import type { Forge, PublishRequest } from '../../model/forge.ts';
import { oneLine } from '../../model/text/text.ts';
import { answered, ifMissing } from '../hosted/api-errors.ts';
import type { Api, Host } from '../hosted/api.ts';
import { STATUS_PREFIX } from '../hosted/ci.ts';
import { type PullPage, type PullRoutes, pullWrites } from '../hosted/writes.ts';

const sideSchema = z.object({ ref: z.string(), repo: z.object({ id: z.number() }).nullable() });

/** What the REST APIs of GitHub and Gitea both say of a pull request. */
type RestPull = z.infer<typeof restPullSchema>;
export const restPullSchema = z.object({
  number: z.number(),
  html_url: z.string(),
  title: z.string(),
  body: z.string().nullable(),
  state: z.string(),
  user: z.object({ login: z.string() }).nullish(),
  head: sideSchema,
  base: sideSchema,
});

const labelsSchema = z.array(z.object({ name: z.string() }));

const PULLS = '/repos/{owner}/{repo}/pulls';

/** `candidates` lists open pull requests that may be a branch's. */
export function commonWrites(
  { api, checkout }: Host,
  candidates: (request: PublishRequest) => Promise<RestPull[]>,
): Pick<Forge, 'publish' | 'reword' | 'setStatuses' | 'close' | 'deleteBranch'> {
  const send = async (route: string, parameters: Record<string, unknown>): Promise<PullPage> =>
    pageOf((await api.send(route, parameters, restPullSchema)).data);
  const routes: PullRoutes = {
    sign: '#',
    draftPrefix: /^(WIP:|\[WIP\])\s*/i,
    read: (number) => send(`GET ${PULLS}/{number}`, { number }).catch(ifMissing),
    candidates: async (request) => (await candidates(request)).map(pageOf),
    async open({ branch: head, base }, text, draft) {
      const plain = (): Promise<PullPage> => send(`POST ${PULLS}`, { data: { ...text, head, base } });
      if (!draft) return plain();
      const mark = api.address.service.name === 'github' ? { draft } : { title: `WIP: ${text.title}` };
      // Not every plan of GitHub's has drafts.
      return send(`POST ${PULLS}`, { data: { ...text, head, base, ...mark } }).catch((error: unknown) =>
        answered(error, 422) ? plain() : Promise.reject(error),
      );
    },
    edit: (number, data) => send(`PATCH ${PULLS}/{number}`, { number, data }),
    async close(number) {
      await send(`PATCH ${PULLS}/{number}`, { number, data: { state: 'closed' } });
    },
    invite: (number, wanted) => invite(api, number, wanted),
  };
  return {
    ...pullWrites(checkout, routes),
    async setStatuses(sha, statuses) {
      for (const { name, state, description } of statuses) {
        // GitHub refuses a description of over 140 characters, or with one that takes four bytes.
        const text = oneLine(description.replace(/[\u{10000}-\u{10FFFF}]/gu, ''), 140);
        const data = { context: STATUS_PREFIX + name, state, description: text };
        await api.send('POST /repos/{owner}/{repo}/statuses/{sha}', { sha, data }, z.object({ id: z.number() }));
      }
    },
  };
}

/** Puts labels on a new pull request and asks its reviewers. Returns what the forge would not take. */
async function invite(
  api: Api,
  number: number,
  { labels, reviewers }: { labels: string[]; reviewers: string[] },
): Promise<string[]> {
  const refused: string[] = [];
  const noteRefusal =
    (what: string) =>
    (error: unknown): undefined => {
      if (!answered(error, 400, 403, 404, 422)) throw error;
      refused.push(`${what} (${error.said || error.status})`);
    };
  if (labels.length > 0) {
    const reply = await api
      .send('POST /repos/{owner}/{repo}/issues/{number}/labels', { number, data: { labels } }, labelsSchema)
      .catch(noteRefusal('its labels'));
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
      .send(`POST ${PULLS}/{number}/requested_reviewers`, { number, data }, z.unknown())
      .catch(noteRefusal(`the reviewer ${name}`));
  }
  return refused;
}

function pageOf({ number, html_url: url, title, body, state, user, head, base }: RestPull): PullPage {
  const fork = head.repo === null || head.repo.id !== base.repo?.id;
  const sides = { base: base.ref, branch: head.ref, fork };
  return { number, url, title, body: body ?? '', open: state === 'open', author: user?.login, ...sides };
}
