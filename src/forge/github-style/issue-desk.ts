import * as z from 'zod';
import type { IssueDesk, LinkedIssue } from '../../model/issue.ts';
import { answered, fullName, ifMissing } from '../hosted/api-errors.ts';
import type { Api } from '../hosted/api.ts';
import { ownerFault } from '../hosted/repository.ts';

const ISSUES = '/repos/{owner}/{repo}/issues';

export const timeSchema = z.string().transform(Date.parse);
export const loginSchema = z
  .object({ login: z.string() })
  .nullable()
  .transform((user) => user?.login);

export const restIssueSchema = z.object({
  number: z.number(),
  title: z.string(),
  state: z.string(),
  state_reason: z.string().nullish(),
  pull_request: z.object({ merged_at: z.string().nullish() }).nullish(),
});

/** What GitHub and Gitea do alike with an issue. */
export function issueDesk(api: Api): IssueDesk {
  const send: Api['send'] = (...request) => api.send(...request).catch((error: unknown) => refusedIssues(api, error));
  return {
    async canWrite(login) {
      const route = 'GET /repos/{owner}/{repo}/collaborators/{login}/permission';
      const reply = await api.send(route, { login }, z.object({ permission: z.string() })).catch((error: unknown) => {
        if (!answered(error, 403)) return ifMissing(error);
        throw ownerFault(
          `The token from ${api.tokenSource} may not ask who can write to ${fullName(api.address)}, which admitting an issue needs. Use the token of one of its administrators.`,
        );
      });
      return ['owner', 'admin', 'write'].includes(reply?.data.permission ?? '');
    },
    async find(id) {
      const [, owner = api.address.owner, repo = api.address.repo, number] = /^(?:(.+)\/(.+))?#(\d+)$/.exec(id) ?? [];
      const reply = await api
        .send(`GET ${ISSUES}/{number}`, { owner, repo, number }, restIssueSchema)
        .catch((error: unknown) => {
          if (answered(error, 404, 410)) return undefined;
          return refusedIssues(api, error);
        });
      return reply && linkedIssue(id, reply.data);
    },
    async comment(number, body) {
      return (await send(`POST ${ISSUES}/{number}/comments`, { number, data: { body } }, z.object({ id: z.number() })))
        .data.id;
    },
    async close(number) {
      await send(
        `PATCH ${ISSUES}/{number}`,
        { number, data: { state: 'closed', state_reason: 'completed' } },
        restIssueSchema,
      );
    },
    async open({ title, body, label }) {
      const created = z.object({ number: z.number(), html_url: z.string() });
      const { number, html_url: url } = (await send(`POST ${ISSUES}`, { data: { title, body } }, created)).data;
      // Only here do both forges take a label by its name.
      await send(`POST ${ISSUES}/{number}/labels`, { number, data: { labels: [label] } }, z.unknown());
      return { number, url };
    },
  };
}

export function linkedIssue(id: string, issue: Omit<z.infer<typeof restIssueSchema>, 'number'>): LinkedIssue {
  const { title, state, state_reason: reason, pull_request: pull } = issue;
  const dropped = pull ? !pull.merged_at : /^(?:not_planned|duplicate)$/i.test(reason ?? '');
  return { id, title, state: /^open$/i.test(state) ? 'open' : dropped ? 'dropped' : 'done' };
}

/** A token that may push can still be kept from the issues, and the usual advice would not mend that. */
export function refusedIssues(api: Api, error: unknown): never {
  if (!answered(error, 403)) throw error;
  const right =
    api.address.service.name === 'github' ? 'the permission "Issues: read and write"' : 'the scope write:issue';
  throw ownerFault(
    `The token from ${api.tokenSource} may not use the issues of ${fullName(api.address)}. Give it ${right}.`,
  );
}
