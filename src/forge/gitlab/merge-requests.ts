import * as z from 'zod';
import type { Pull } from '../../model/forge.ts';
import { answered, ifMissing } from '../hosted/api-errors.ts';
import type { Api } from '../hosted/api.ts';
import type { PullPage, PullRoutes } from '../hosted/writes.ts';
import { userId } from './members.ts';
import type { Project } from './project.ts';
import { defused, restored } from './quick-actions.ts';
import { everyPage, loginSchema, PROJECT } from './rest.ts';

export type Facts = Omit<Pull, 'ci' | 'awaitsHuman'>;

export const MRS: string = `${PROJECT}/merge_requests`;

export type Mr = z.infer<typeof mrSchema>;
const mrSchema = z.object({
  iid: z.number(),
  web_url: z.string(),
  title: z.string(),
  description: z.string().nullable(),
  state: z.string(),
  author: loginSchema,
  reviewers: z.array(z.object({ id: z.number() })).nullish(),
  labels: z.array(z.string()),
  draft: z.boolean(),
  source_branch: z.string(),
  target_branch: z.string(),
  source_project_id: z.number().nullable(),
  target_project_id: z.number(),
  sha: z.string().nullable(),
  merge_commit_sha: z.string().nullable(),
  squash_commit_sha: z.string().nullable(),
  merge_status: z.string().optional(),
  detailed_merge_status: z.string(),
  has_conflicts: z.boolean(),
  merge_when_pipeline_succeeds: z.boolean().optional(),
  user_notes_count: z.number(),
});

/** GitLab is still working out whether it can merge. */
const UNDECIDED = ['unchecked', 'checking', 'preparing', 'approvals_syncing'];

/** Only this read, and not a list, has GitLab work out whether it can merge. */
export async function readMr(api: Api, iid: number): Promise<Mr | undefined> {
  return (await api.send(`GET ${MRS}/{iid}`, { iid }, mrSchema).catch(ifMissing))?.data;
}

/** Oldest first, so that one which is opened meanwhile shifts no page. */
export function listMrs(api: Api, filter: Record<string, unknown>): Promise<Mr[]> {
  return everyPage(api, `GET ${MRS}`, { ...filter, sort: 'asc' }, mrSchema);
}

export async function latestMrs(api: Api, filter: Record<string, unknown>, count: number): Promise<Mr[]> {
  return (await api.send(`GET ${MRS}`, { ...filter, per_page: count }, z.array(mrSchema))).data;
}

export function factsOf(mr: Mr, base: string, project: Project): Facts {
  const elsewhere = mr.target_branch !== base;
  // One that has been pointed at another branch is over, as far as this base goes.
  const state = elsewhere ? 'closed' : mr.state === 'merged' ? 'merged' : isOpen(mr) ? 'open' : 'closed';
  const head = mr.sha ?? '';
  return {
    number: mr.iid,
    url: mr.web_url,
    title: mr.title,
    branch: mr.source_branch,
    head,
    state,
    // The base's new tip: a merge commit over the squash, the squash, or after a plain fast-forward the head.
    ...(state === 'merged' && { mergeCommit: mr.merge_commit_sha ?? mr.squash_commit_sha ?? head }),
    ...(elsewhere && { elsewhere: mr.target_branch }),
    draft: mr.draft,
    fork: isFork(mr),
    labels: mr.labels,
    mergeable: mergeability(mr),
    inMergeQueue: state === 'open' && project.merge_trains_enabled === true && mr.merge_when_pipeline_succeeds === true,
  };
}

export function isFork(mr: Mr): boolean {
  return mr.source_project_id !== mr.target_project_id;
}

/** `locked` is the moment of the merge itself. */
function isOpen({ state }: Mr): boolean {
  return state === 'opened' || state === 'locked';
}

/** The detailed status names only the first obstacle, which may stand before a conflict. */
export function mergeability(mr: Mr): Pull['mergeable'] {
  const { detailed_merge_status: detail, merge_status: plain = 'can_be_merged' } = mr;
  if (UNDECIDED.includes(detail) || mr.state === 'locked') return 'unknown';
  if (detail === 'conflict' || mr.has_conflicts) return 'conflict';
  return plain === 'can_be_merged' ? 'yes' : 'unknown';
}

export function pullRoutes(api: Api): PullRoutes {
  const update = async (iid: number, data: object): Promise<Mr> =>
    (await api.send(`PUT ${MRS}/{iid}`, { iid, data }, mrSchema)).data;
  return {
    sign: '!',
    draftPrefix: /^(draft:|\[draft\]|\(draft\))\s*/i,
    async read(iid) {
      const mr = await readMr(api, iid);
      return mr && pageOf(mr);
    },
    candidates: async ({ base, branch }) =>
      (await listMrs(api, { state: 'opened', source_branch: branch, target_branch: base })).map(pageOf),
    async open({ base, branch }, { title, body }, draft) {
      const text = { title: draft ? `Draft: ${title}` : title, description: defused(body) };
      const data = { ...text, source_branch: branch, target_branch: base, squash: true };
      return pageOf((await api.send(`POST ${MRS}`, { data }, mrSchema)).data);
    },
    edit: async (iid, { title, body }) => pageOf(await update(iid, { title, description: body && defused(body) })),
    async close(iid) {
      await update(iid, { state_event: 'close' });
    },
    async invite(iid, { labels, reviewers }) {
      if (labels.length === 0 && reviewers.length === 0) return [];
      const ids = await Promise.all(reviewers.map((name) => userId(api, name)));
      // The list replaces the reviewers that it has.
      const had = (await readMr(api, iid))?.reviewers?.map(({ id }) => id) ?? [];
      const reviewer_ids = [...new Set([...had, ...ids.flatMap((id) => id ?? [])])];
      try {
        const given = (await update(iid, { add_labels: labels, reviewer_ids })).reviewers ?? [];
        return reviewers.flatMap((name, at) => {
          if (ids[at] === undefined) return `the reviewer ${name} (GitLab has no user of that name)`;
          const why = 'they cannot see the project, or its plan allows only one reviewer';
          return given.some(({ id }) => id === ids[at]) ? [] : `the reviewer ${name} (${why})`;
        });
      } catch (error) {
        if (!answered(error, 400, 403, 404, 422)) throw error;
        return [`its labels and reviewers (${error.said || error.status})`];
      }
    },
  };
}

function pageOf(mr: Mr): PullPage {
  const { iid: number, web_url: url, title, author, source_branch: branch, target_branch: base } = mr;
  const body = restored(mr.description ?? '');
  return { number, url, title, body, author, branch, base, open: isOpen(mr), fork: isFork(mr) };
}
