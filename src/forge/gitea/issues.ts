import * as z from 'zod';
import type { Issue, IssueAct, IssueListing } from '../../model/issue.ts';
import { linkedIssue, loginSchema, refusedIssues, restIssueSchema, timeSchema } from '../github-style/issue-desk.ts';
import { answered, fullName, ifMissing, ifMissingOrForbidden } from '../hosted/api-errors.ts';
import type { Api } from '../hosted/api.ts';
import { issueId, ownerFault } from '../hosted/repository.ts';
import { everyPage, REPO } from './reads.ts';

const text = z.string();
const named = z.object({ name: text });
const issueSchema = restIssueSchema.extend({
  html_url: text,
  body: text,
  user: loginSchema,
  labels: z.array(named).nullable(),
  updated_at: timeSchema,
});
const eventSchema = z.object({
  id: z.number(),
  type: text,
  body: text,
  user: loginSchema,
  label: named.nullish(),
  created_at: timeSchema,
});
const blockerSchema = restIssueSchema.extend({ repository: z.object({ full_name: text }) });

/** The open issues with these labels. Each costs two further requests: its history and its blockers. */
export async function readIssues(api: Api, wanted: string[]): Promise<IssueListing> {
  try {
    const labels = await labelsOf(api);
    const listed = new Map<number, z.infer<typeof issueSchema>>();
    // With a label that it does not know, Gitea drops the filter and lists every issue.
    for (const label of labels.filter((name) => wanted.some((it) => it.toLowerCase() === name.toLowerCase())))
      for (const issue of await everyPage(
        api,
        `GET ${REPO}/issues`,
        { type: 'issues', state: 'open', labels: label },
        issueSchema,
      ))
        if (issue.labels?.some(({ name }) => name === label)) listed.set(issue.number, issue);
    const issues: Issue[] = [];
    for (const issue of listed.values()) issues.push(await issueOf(api, issue));
    return { issues, labels };
  } catch (error) {
    if (answered(error, 404))
      throw ownerFault(`Issues are turned off for ${fullName(api.address)}. Allow them in its settings.`);
    return refusedIssues(api, error);
  }
}

async function labelsOf(api: Api): Promise<string[]> {
  const own = await everyPage(api, `GET ${REPO}/labels`, {}, named);
  // There are none if the owner is a person, or the token may not read the organisation.
  const shared = await everyPage(api, 'GET /orgs/{org}/labels', { org: api.address.owner }, named).catch(
    ifMissingOrForbidden,
  );
  return [...own, ...(shared ?? [])].map(({ name }) => name);
}

async function issueOf(api: Api, issue: z.infer<typeof issueSchema>): Promise<Issue> {
  const { number, title, body } = issue;
  const [events, blockers = []] = await Promise.all([
    // Given no page, it sends the whole timeline.
    api
      .send(`GET ${REPO}/issues/{number}/timeline`, { number }, z.array(eventSchema).nullable())
      .then(({ data }) => data ?? []),
    // The route is missing where dependencies are turned off.
    everyPage(api, `GET ${REPO}/issues/{number}/dependencies`, { number }, blockerSchema).catch(ifMissing),
  ]);
  return {
    number,
    url: issue.html_url,
    title,
    body,
    author: issue.user,
    labels: issue.labels?.map(({ name }) => name) ?? [],
    acts: events.map(actOf),
    changedAt: issue.updated_at,
    blockers: blockers.map((it) => linkedIssue(issueId(api, it.repository.full_name, it.number), it)),
    comments: events
      .filter(({ type }) => type === 'comment')
      .map(({ id, user: by, body: said }) => ({ id, by, body: said })),
  };
}

/** A label's event has the body "1" when it is put on, and none when it is taken off. */
function actOf({ type, body, user: by, label, created_at: at }: z.infer<typeof eventSchema>): IssueAct {
  if (type === 'label' && body === '1') return { kind: 'label', label: label?.name, by, at };
  return { kind: type === 'change_title' ? 'edit' : 'other', by, at };
}
