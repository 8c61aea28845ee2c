import * as z from 'zod';
import type { Issue, IssueAct, IssueDesk, IssueListing, LinkedIssue } from '../../model/issue.ts';
import { fullName, ifMissing } from '../hosted/api-errors.ts';
import type { Api } from '../hosted/api.ts';
import { issueId, ownerFault } from '../hosted/repository.ts';
import { canWrite } from './members.ts';
import type { Project } from './project.ts';
import { defused } from './quick-actions.ts';
import { everyPage, loginSchema, PROJECT, timeSchema } from './rest.ts';
import { noteSchema, postNote } from './talk.ts';

const ISSUES = `${PROJECT}/issues`;

/**
 * How GitLab's own notes record an edit. Newer ones have a title's in HTML.
 * An edit that ticks a box is recorded as only that, whatever else it changed.
 */
const EDIT = /^(?:<\w+>)*(?:changed (?:the description|title)|marked the (?:checklist item|task))/;

type GitlabIssue = z.infer<typeof issueSchema>;
const issueSchema = z.object({
  iid: z.number(),
  web_url: z.string(),
  title: z.string(),
  description: z.string().nullable(),
  state: z.string(),
  author: loginSchema,
  labels: z.array(z.string()),
  moved_to_id: z.number().nullish(),
  _links: z.object({ closed_as_duplicate_of: z.string().nullish() }).optional(),
});
const linkSchema = issueSchema.extend({ link_type: z.string(), references: z.object({ full: z.string() }) });
const named = z.object({ name: z.string() });
const labellingSchema = z.object({
  action: z.string(),
  user: loginSchema,
  label: named.nullish(),
  created_at: timeSchema,
});

/** The open issues with these labels. Each costs three further requests: its labels' history, its notes and its links. */
export async function readIssues(api: Api, project: Project, wanted: string[]): Promise<IssueListing> {
  if (project.issues_access_level === 'disabled')
    throw ownerFault(`Issues are turned off for ${fullName(api.address)}. Allow them in its settings.`);
  // Its groups' labels are among them. The filter minds letter case, and takes several labels to mean all of them.
  const labels = (await everyPage(api, `GET ${PROJECT}/labels`, {}, named)).map(({ name }) => name);
  const listed = new Map<number, GitlabIssue>();
  for (const label of labels.filter((name) => wanted.some((it) => it.toLowerCase() === name.toLowerCase())))
    for (const issue of await everyPage(
      api,
      `GET ${ISSUES}`,
      { state: 'opened', labels: label, sort: 'asc' },
      issueSchema,
    ))
      listed.set(issue.iid, issue);
  const issues: Issue[] = [];
  for (const issue of listed.values()) issues.push(await issueOf(api, issue));
  return { issues, labels };
}

async function issueOf(
  api: Api,
  { iid, web_url: url, title, description, author, labels }: GitlabIssue,
): Promise<Issue> {
  const [labellings, notes, links] = await Promise.all([
    everyPage(api, `GET ${ISSUES}/{iid}/resource_label_events`, { iid }, labellingSchema),
    everyPage(api, `GET ${ISSUES}/{iid}/notes`, { iid, sort: 'asc' }, noteSchema),
    api.send(`GET ${ISSUES}/{iid}/links`, { iid }, z.array(linkSchema)),
  ]);
  const acts = [
    ...labellings
      .filter(({ action }) => action === 'add')
      .map(({ label, user: by, created_at: at }): IssueAct => ({ kind: 'label', label: label?.name, by, at })),
    ...notes
      .filter(({ system, body }) => system && EDIT.test(body))
      .map(({ author: by, created_at: at }): IssueAct => ({ kind: 'edit', by, at })),
  ];
  return {
    number: iid,
    url,
    title,
    body: description ?? '',
    author,
    labels,
    acts: acts.toSorted((a, b) => a.at - b.at),
    blockers: links.data
      .filter(({ link_type }) => link_type === 'is_blocked_by')
      .map((it) => linkedIssue(issueId(api, it.references.full.replace(/#\d+$/, ''), it.iid), it)),
    comments: notes.filter(({ system }) => !system).map(({ id, author: by, body }) => ({ id, by, body })),
  };
}

export function issueDesk(api: Api): IssueDesk {
  return {
    canWrite: (login) => canWrite(api, login),
    async find(id) {
      const [, owner = api.address.owner, repo = api.address.repo, iid] = /^(?:(.+)\/(.+))?#(\d+)$/.exec(id) ?? [];
      // A name that was read from a link begins with the folder that the site is served from.
      const folder = new URL(api.address.api).pathname.slice(1, -'api/v4'.length);
      const group = owner !== api.address.owner && owner.startsWith(folder) ? owner.slice(folder.length) : owner;
      const reply = await api.send(`GET ${ISSUES}/{iid}`, { owner: group, repo, iid }, issueSchema).catch(ifMissing);
      return reply && linkedIssue(id, reply.data);
    },
    comment: (iid, body) => postNote(api, ISSUES, iid, body),
    async close(iid) {
      await api.send(`PUT ${ISSUES}/{iid}`, { iid, data: { state_event: 'close' } }, issueSchema);
    },
    async open({ title, body, label }) {
      const data = { title, description: defused(body), labels: [label] };
      const { iid, web_url: url } = (await api.send(`POST ${ISSUES}`, { data }, issueSchema)).data;
      return { number: iid, url };
    },
  };
}

/** GitLab closes an issue that is moved to another project, or marked as a duplicate. It records no other reason. */
function linkedIssue(id: string, { title, state, moved_to_id, _links }: GitlabIssue): LinkedIssue {
  const dropped = Boolean(moved_to_id ?? _links?.closed_as_duplicate_of);
  return { id, title, state: state === 'opened' ? 'open' : dropped ? 'dropped' : 'done' };
}
