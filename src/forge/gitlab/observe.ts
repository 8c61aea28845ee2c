import * as z from 'zod';
import type { ForgeQuery, ForgeSnapshot, Pull, TrackedChange } from '../../model/forge.ts';
import type { TalkStamp } from '../../model/talk.ts';
import type { Api, Host } from '../hosted/api.ts';
import { baseCi, type Check, needsPullChecks, pullCi, type Standard, unreadCi } from '../hosted/ci.ts';
import { isPullOf, mergedSince } from '../hosted/tracked.ts';
import { readIssues } from './issues.ts';
import { canWrite } from './members.ts';
import { factsOf, isFork, latestMrs, listMrs, type Mr, MRS, readMr } from './merge-requests.ts';
import { baseChecks, pullChecks } from './pipelines.ts';
import { type Project, tipOf, usableProject, wantsUpToDate } from './project.ts';
import { everyPage } from './rest.ts';

/** Each costs several requests. */
const RECENT_PULLS = 10;

const AWAITS_APPROVAL = ['not_approved', 'code_owners_approval', 'requested_changes'];

const reviewerSchema = z.object({ user: z.object({ username: z.string() }), state: z.string() });

/** Each merge request's pipelines and reviewers are requests of their own, so only tracked ones are read in full. */
export async function observe(host: Host, query: ForgeQuery): Promise<ForgeSnapshot> {
  const { api, ci } = host;
  const { base, tracked, talks = [], issueLabels } = query;
  const project = await usableProject(api);
  const isTracked = (mr: Mr): boolean => tracked.some((change) => isPullOf(change, factsOf(mr, base, project)));
  const open = await listMrs(api, { state: 'opened', target_branch: base });
  const found = await Promise.all(open.map(async (mr) => (isTracked(mr) && (await readMr(api, mr.iid))) || mr));
  for (const change of tracked) {
    const isFound = found.some((mr) => isPullOf(change, factsOf(mr, base, project)));
    if (!isFound) found.push(...(await lookUp(host, project, change, base)));
  }

  const sha = await tipOf(api, base);
  // GitLab requires a whole pipeline, and never a job by its name.
  const standard: Standard = { ci, required: [], baseChecks: await baseChecks(host, sha, base) };
  // GitLab prepares a new merge request in the background, and until then it has no head.
  const prepared = found.filter((mr) => mr.sha !== null);
  const pulls = await Promise.all(
    prepared.map(async (mr): Promise<Pull> => {
      const facts = factsOf(mr, base, project);
      if (facts.state !== 'open' || !isTracked(mr)) return { ...facts, ci: unreadCi(), awaitsHuman: false };
      const { checks, ...lapse } = await pullChecks(host, mr, sha);
      return { ...facts, ...(await reviewsOf(api, mr)), ci: { ...pullCi(checks, standard), ...lapse } };
    }),
  );
  const pullFails = pulls.some((pull) => pull.ci.state === 'fail');
  if (needsPullChecks(standard, pullFails)) standard.pullChecks = await recentPullChecks(host, base);
  const checks = project.only_allow_merge_if_pipeline_succeeds === true;
  const ended = talks.filter((number) => !pulls.some((pull) => pull.number === number));
  return {
    hosted: true,
    base: { sha, ci: baseCi(standard) },
    pulls,
    stamps: await readStamps(api, ended),
    demands: { checks, upToDate: wantsUpToDate(project), queue: false },
    ...(issueLabels && { issues: await readIssues(api, project, issueLabels) }),
  };
}

async function lookUp({ api, checkout }: Host, project: Project, change: TrackedChange, base: string): Promise<Mr[]> {
  if (change.number !== undefined) return [(await readMr(api, change.number)) ?? []].flat();
  for (const mr of await latestMrs(api, { state: 'merged', source_branch: change.branch }, RECENT_PULLS))
    if (await mergedSince(checkout, change, factsOf(mr, base, project))) return [mr];
  return [];
}

/** Only paid plans enforce a request for changes, and anyone who can read may make one. So the reviewers are asked for. */
async function reviewsOf(api: Api, mr: Mr): Promise<Pick<Pull, 'awaitsHuman' | 'objectors' | 'openThreads'>> {
  const { iid, reviewers, detailed_merge_status: detail } = mr;
  const all = reviewers?.length ? await everyPage(api, `GET ${MRS}/{iid}/reviewers`, { iid }, reviewerSchema) : [];
  const objectors: string[] = [];
  for (const { user, state } of all)
    if (state === 'requested_changes' && (await canWrite(api, user.username))) objectors.push(user.username);
  const openThreads = detail === 'discussions_not_resolved';
  const awaitsHuman = objectors.length > 0 || openThreads || AWAITS_APPROVAL.includes(detail);
  return { awaitsHuman, objectors, ...(openThreads && { openThreads }) };
}

async function recentPullChecks(host: Host, base: string): Promise<Check[]> {
  // A stranger can give a job any name.
  const recent = (await latestMrs(host.api, { target_branch: base }, RECENT_PULLS)).filter((mr) => !isFork(mr));
  return (await Promise.all(recent.map((mr) => pullChecks(host, mr)))).flatMap(({ checks }) => checks);
}

/** Only for merge requests that have ended. An approval of an open one need not change anything in their list. */
async function readStamps(api: Api, ended: number[]): Promise<TalkStamp[]> {
  const mrs = ended.length > 0 ? await listMrs(api, { iids: ended }) : [];
  return mrs.map(({ iid, user_notes_count: count }) => ({ number: iid, stamp: String(count) }));
}
