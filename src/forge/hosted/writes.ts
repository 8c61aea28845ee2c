import * as z from 'zod';
import { gitSays } from '../../git/git.ts';
import { deleteIfAt, pushBranch } from '../../git/remote.ts';
import { type Forge, ForgeError, type PublishRequest } from '../../model/forge.ts';
import { refreshedBody } from '../../model/message/pull-body.ts';
import { oneLine, printable } from '../../model/text/text.ts';
import { answered, ifMissing } from './api-errors.ts';
import { STATUS_PREFIX } from './ci.ts';
import type { Host } from './host.ts';
import { invite } from './invite.ts';

/** What the REST APIs of GitHub and Gitea both say of a pull request. */
export interface RestPull {
  number: number;
  html_url: string;
  title: string;
  body: string | null;
  state: string;
  user?: { login: string } | null;
  head: Side;
  base: Side;
}

interface Side {
  ref: string;
  repo: { id: number } | null;
}

const sideSchema = z.object({ ref: z.string(), repo: z.object({ id: z.number() }).nullable() });

export const restPullSchema: z.ZodType<RestPull> = z.object({
  number: z.number(),
  html_url: z.string(),
  title: z.string(),
  body: z.string().nullable(),
  state: z.string(),
  user: z.object({ login: z.string() }).nullish(),
  head: sideSchema,
  base: sideSchema,
});

type Text = Pick<PublishRequest, 'title' | 'titled' | 'body'>;

const PULLS = '/repos/{owner}/{repo}/pulls';
const TITLE_LIMIT = 250;
const BODY_LIMIT = 65_000;

/** The writes that are the same on both forges. `candidates` lists open pull requests that may be a branch's. */
export function commonWrites(
  host: Host,
  candidates: (request: PublishRequest) => Promise<RestPull[]>,
): Pick<Forge, 'publish' | 'reword' | 'setStatuses' | 'close' | 'deleteBranch'> {
  const { api, checkout } = host;
  return {
    async publish(request) {
      const existing =
        (await numbered(host, request)) ??
        (await candidates(request)).find((pull) => isFrom(pull, request.branch) && pull.base.ref === request.base);
      await pushBranch(checkout, request.branch, request.sha);
      const pull = await (existing ? refresh(host, existing, request) : open(host, request));
      const uninvited = request.number === pull.number ? undefined : await invite(api, pull, request);
      return { number: pull.number, url: pull.html_url, ...(uninvited && { uninvited }) };
    },
    async reword(number, body) {
      const pull = (await api.send(`GET ${PULLS}/{number}`, { number }, restPullSchema)).data;
      await refresh(host, pull, { title: pull.title, body });
    },
    async setStatuses(sha, statuses) {
      for (const { name, state, description } of statuses) {
        // GitHub refuses a description of over 140 characters, or with one that takes four bytes.
        const text = oneLine(description.replace(/[\u{10000}-\u{10FFFF}]/gu, ''), 140);
        const data = { context: STATUS_PREFIX + name, state, description: text };
        await api.send('POST /repos/{owner}/{repo}/statuses/{sha}', { sha, data }, z.object({ id: z.number() }));
      }
    },
    async close(number) {
      const pull = (await api.send(`GET ${PULLS}/{number}`, { number }, restPullSchema).catch(ifMissing))?.data;
      // Gitea refuses to close one twice.
      if (pull?.state === 'open')
        await api.send(`PATCH ${PULLS}/{number}`, { number, data: { state: 'closed' } }, restPullSchema);
    },
    deleteBranch: (branch, sha) => deleteIfAt(checkout, branch, sha),
  };
}

/** The number may date from another forge, and so be some other branch's. */
async function numbered({ api }: Host, { number, branch }: PublishRequest): Promise<RestPull | undefined> {
  if (number === undefined) return undefined;
  const pull = (await api.send(`GET ${PULLS}/{number}`, { number }, restPullSchema).catch(ifMissing))?.data;
  if (!pull || !isFrom(pull, branch)) return undefined;
  // A push would bring back the branch of a change that a person has just ended.
  if (pull.state !== 'open') throw new ForgeError(`Pull request #${number} is no longer open, so nothing was pushed.`);
  return pull;
}

/** Anyone can give a fork's branch the name of ours. */
function isFrom({ head, base }: RestPull, branch: string): boolean {
  return head.ref === branch && head.repo !== null && head.repo.id === base.repo?.id;
}

async function open({ api, checkout }: Host, request: PublishRequest): Promise<RestPull> {
  const plain = { ...textOf(request), head: request.branch, base: request.base };
  const send = async (data: object): Promise<RestPull> =>
    (await api.send(`POST ${PULLS}`, { data }, restPullSchema)).data;
  if (!request.throwaway || !(await isBetterAsDraft(checkout.root, request.sha))) return send(plain);
  const draft = api.address.service.name === 'github' ? { draft: true } : { title: `WIP: ${plain.title}` };
  // Not every plan of GitHub's has drafts.
  return send({ ...plain, ...draft }).catch((error: unknown) =>
    answered(error, 422) ? send(plain) : Promise.reject(error),
  );
}

/** Code owners are asked to review every pull request but a draft. Yet a workflow that speaks of drafts may skip them. */
async function isBetterAsDraft(root: string, sha: string): Promise<boolean> {
  const has = async (pattern: string, paths: string[]): Promise<boolean> =>
    gitSays(root, ['grep', '--quiet', '-E', pattern, sha, '--', ...paths]);
  const owners = ['', 'docs/', '.github/', '.gitea/', '.forgejo/'].map((folder) => `${folder}CODEOWNERS`);
  const workflows = ['.github', '.gitea', '.forgejo'].map((folder) => `${folder}/workflows`);
  return (await has('^[^#]*@', owners)) && !(await has('draft|ready_for_review|WIP', workflows));
}

/** What a person has made of the title or the description stays. */
async function refresh({ api }: Host, pull: RestPull, request: Text): Promise<RestPull> {
  if (request.body === undefined) return pull;
  // On Gitea this prefix is what makes a draft, and only a person takes it off.
  const draft = /^(WIP:|\[WIP\])\s*/i.exec(pull.title)?.[0] ?? '';
  const corrected = request.titled !== undefined && oneLine(pull.title.slice(draft.length)) !== request.titled;
  const { title, body } = textOf({
    title: corrected ? pull.title : (request.title.startsWith(draft) ? '' : draft) + request.title,
    body: refreshedBody(pull.body ?? '', request.body),
  });
  // Only what differs is sent, so that an edit made this instant is not undone.
  const data = { ...(title !== oneLine(pull.title) && { title }), ...(body !== pull.body && { body }) };
  if (Object.keys(data).length === 0) return pull;
  return (await api.send(`PATCH ${PULLS}/{number}`, { number: pull.number, data }, restPullSchema)).data;
}

function textOf({ title, body = '' }: Text): { title: string; body: string } {
  return { title: oneLine(title, TITLE_LIMIT), body: printable(body).slice(0, BODY_LIMIT) };
}
