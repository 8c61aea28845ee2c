// Which pipelines speak for a commit, and what they say.
import * as z from 'zod';
import { tryGit } from '../../git/git.ts';
import { BRANCH_PREFIX } from '../../model/branches.ts';
import { GITLAB_PIPELINE } from '../../model/workflows.ts';
import { ifMissing } from '../hosted/api-errors.ts';
import type { Api, Host } from '../hosted/api.ts';
import { type Check, STATUS_PREFIX } from '../hosted/ci.ts';
import { type Mr, MRS } from './merge-requests.ts';
import { everyPage, PROJECT } from './rest.ts';

export interface GitlabCheck extends Check {
  /** What it says of itself, and where to read more. */
  details: Array<string | null | undefined>;
  /** The id of the job, if it has a log. */
  job?: number;
}

export type Pipeline = z.infer<typeof pipelineSchema>;
const pipelineSchema = z.object({
  id: z.number(),
  project_id: z.number(),
  sha: z.string(),
  ref: z.string(),
  status: z.string(),
  source: z.string().nullable(),
  web_url: z.string(),
});

const runSchema = z.object({ id: z.number(), name: z.string(), status: z.string(), allow_failure: z.boolean() });

type Status = z.infer<typeof statusSchema>;
const statusSchema = runSchema.extend({
  pipeline_id: z.number(),
  description: z.string().nullish(),
  target_url: z.string().nullish(),
});

type Job = z.infer<typeof jobSchema>;
const jobSchema = runSchema.extend({
  web_url: z.string(),
  started_at: z.string().nullish(),
  failure_reason: z.string().nullish(),
  downstream_pipeline: pipelineSchema.nullish(),
});

/** Any other status, known or not, is pending. `manual` blocks its pipeline until a person starts it. */
const STATES: Record<string, Check['state']> = {
  success: 'pass',
  skipped: 'skipped',
  failed: 'fail',
  canceled: 'fail',
};

/** The sources of a commit's own pipelines. On the base, one that is started by hand may well be a deployment. */
const ON_BASE = ['push', 'external'];
const ON_PULL = [...ON_BASE, 'merge_request_event', 'web', 'api', 'webide'];

export const MR_REF: RegExp = /^refs\/merge-requests\/(\d+)\/(head|merge)$/;

/** Newest first. */
export function pipelinesAt(api: Api, sha: string, ref?: string): Promise<Pipeline[]> {
  return everyPage(api, `GET ${PROJECT}/pipelines`, { sha, ref }, pipelineSchema);
}

/** The one on a merge request's page. Just after a push it is still an earlier head's. */
export async function shownPipeline(api: Api, { iid }: Mr): Promise<Pipeline | undefined> {
  const schema = z.object({ head_pipeline: pipelineSchema.nullish() });
  return (await api.send(`GET ${MRS}/{iid}`, { iid }, schema)).data.head_pipeline ?? undefined;
}

/** Without `base`, the commit's pipelines on any branch. */
export async function baseChecks(host: Host, sha: string, base?: string): Promise<GitlabCheck[]> {
  const pipelines = await pipelinesAt(host.api, sha, base);
  return checksOf(host, sha, from(ON_BASE, pipelines));
}

/**
 * A merged-results pipeline runs on a commit of its own, which merges some head into the base as that then was. It never
 * stands in for the head's other pipelines. Its pass counts only for the head's own tree, or for the one that `tip` gives,
 * and has otherwise `lapsed`.
 */
export async function pullChecks(
  host: Host,
  { iid, sha }: Mr,
  tip?: string,
): Promise<{ checks: GitlabCheck[]; lapsed?: true }> {
  const { api, checkout } = host;
  if (sha === null) return { checks: [] };
  const all = from(ON_PULL, await everyPage(api, `GET ${MRS}/{iid}/pipelines`, { iid }, pipelineSchema));
  const own = await checksOf(
    host,
    sha,
    all.filter((pipeline) => pipeline.sha === sha),
  );
  const merged = all.filter(({ ref }) => MR_REF.exec(ref)?.[2] === 'merge').toSorted((a, b) => b.id - a.id)[0];
  if (!merged || merged.sha === sha) return { checks: own };
  const [target = '', source] = await parentsOf(api, merged.sha);
  if (source !== sha) return { checks: own };
  const checks = await checksOf(host, merged.sha, [merged]);
  const isCurrent =
    tip === undefined ||
    target === tip ||
    (await tryGit(checkout.root, ['merge-base', '--is-ancestor', target, sha])).code === 0;
  if (isCurrent) return { checks: [...own, ...checks] };
  return { checks: [...own, ...checks.filter(({ state }) => state === 'fail' || state === 'pending')], lapsed: true };
}

function from(sources: string[], pipelines: Pipeline[]): Pipeline[] {
  return pipelines.filter(({ source }) => sources.includes(source ?? ''));
}

async function parentsOf(api: Api, sha: string): Promise<string[]> {
  const schema = z.object({ parent_ids: z.array(z.string().regex(/^[0-9a-f]{40,64}$/)) });
  const reply = await api.send(`GET ${PROJECT}/repository/commits/{sha}`, { sha }, schema).catch(ifMissing);
  return reply?.data.parent_ids ?? [];
}

/** The latest run of each check on each ref. A pipeline's own status is no evidence, since a status of ours can make it. */
async function checksOf(host: Host, sha: string, pipelines: Pipeline[]): Promise<GitlabCheck[]> {
  if (pipelines.length === 0) return [];
  // Read before the jobs, so that one which is retried meanwhile is the older of the two.
  const statuses = await everyPage(host.api, `GET ${PROJECT}/repository/commits/{sha}/statuses`, { sha }, statusSchema);
  const latest = new Map<string, GitlabCheck>();
  for (const pipeline of pipelines.toSorted((a, b) => a.id - b.id)) {
    const posted = statuses.filter(({ pipeline_id }) => pipeline_id === pipeline.id);
    if (pipeline.source !== 'external') latest.delete(`${pipeline.ref} ${GITLAB_PIPELINE}`);
    for (const check of await pipelineChecks(host, pipeline, posted))
      latest.set(`${pipeline.ref} ${check.name}`, check);
  }
  return [...latest.values()];
}

/** `statuses` has the pipeline's jobs too, without their details. The rest of them were posted from outside. */
async function pipelineChecks(host: Host, pipeline: Pipeline, statuses: Status[]): Promise<GitlabCheck[]> {
  const list = async (kind: string): Promise<Job[]> =>
    pipeline.source === 'external'
      ? []
      : everyPage(host.api, `GET ${PROJECT}/pipelines/{id}/${kind}`, { id: pipeline.id }, jobSchema);
  const [jobs, triggers] = await Promise.all([list('jobs'), list('bridges')]);
  const checks = [
    ...statuses
      .filter(({ name }) => ![...jobs, ...triggers].some((job) => job.name === name))
      .toSorted((a, b) => a.id - b.id)
      .map((status) => ({
        ...checkOf(host, status),
        details: [status.status, status.description, status.target_url],
      })),
    ...jobs.map((job) => ({ ...jobCheck(host, job), job: job.id, unstarted: neverRan(job) })),
    ...(await Promise.all(triggers.map((trigger) => triggerChecks(host, pipeline, trigger)))).flat(),
  ];
  return [...checks, ...(await unexplained(host.api, pipeline, checks))];
}

function checkOf({ ci }: Host, { name, status, allow_failure }: z.infer<typeof runSchema>): Check {
  const state = STATES[status] ?? 'pending';
  // A job that may fail, or be left unstarted, stands in nobody's way unless the config names it.
  const excused =
    allow_failure && (state === 'fail' || status === 'manual') && !(Array.isArray(ci) && ci.includes(name));
  return { name, identity: name, state: excused ? 'skipped' : state, cancelled: !excused && status === 'canceled' };
}

/** In a branch pipeline, `rules: changes` compares with the previous push, so a job that failed may be missing from the next. */
function jobCheck(host: Host, job: Job): GitlabCheck {
  const details = [job.status, job.failure_reason, job.web_url];
  return {
    ...checkOf(host, job),
    partOf: GITLAB_PIPELINE,
    byName: !job.allow_failure,
    unreached: job.status === 'canceled' && !job.started_at,
    attempt: String(job.id),
    details,
  };
}

/** As when the compute minutes are used up, no runner takes it, or its runner breaks. */
function neverRan({ status, started_at, failure_reason }: Job): boolean {
  return status === 'failed' && (!started_at || failure_reason?.startsWith('runner_') === true);
}

/** By default a trigger job succeeds as soon as its child pipeline exists, so the child's jobs stand for it. */
async function triggerChecks(host: Host, parent: Pipeline, trigger: Job): Promise<GitlabCheck[]> {
  const [own, child] = [jobCheck(host, trigger), trigger.downstream_pipeline];
  if (child?.project_id !== parent.project_id || child.sha !== parent.sha) return [own];
  const mayFail = checkOf(host, { ...trigger, status: 'failed' }).state === 'skipped';
  const jobs = (await pipelineChecks(host, child, [])).map((check): GitlabCheck => {
    const name = `${trigger.name} / ${check.name}`;
    const state = mayFail && check.state === 'fail' ? 'skipped' : check.state;
    return { ...check, name, identity: name, state, byName: check.byName && !mayFail };
  });
  const isExplained = own.state === 'pass' || jobs.some(({ state }) => state === own.state);
  return [isExplained ? { ...own, state: 'skipped', cancelled: false } : own, ...jobs];
}

/** A pipeline that is not over, or has failed, with no job to show for it. */
async function unexplained(api: Api, pipeline: Pipeline, checks: GitlabCheck[]): Promise<GitlabCheck[]> {
  const { id, ref, status, web_url: url } = pipeline;
  const state = STATES[status] ?? 'pending';
  // Its status follows its jobs a moment later.
  const isExplained = checks.some((check) => check.state === state || check.state === 'pending');
  if (state === 'pass' || state === 'skipped' || isExplained || pipeline.source === 'external') return [];
  const whole = { name: GITLAB_PIPELINE, partOf: GITLAB_PIPELINE, workflow: true, state };
  if (checks.some(({ name }) => !name.startsWith(STATUS_PREFIX)))
    return [{ ...whole, state: 'pending', details: [status, url] }];
  if (state === 'pending') return [{ ...whole, details: [status, url] }];

  const schema = z.object({ yaml_errors: z.string().nullish() });
  const { yaml_errors: invalid } = (await api.send(`GET ${PROJECT}/pipelines/{id}`, { id }, schema)).data;
  // A new pipeline on any other branch may deploy.
  const mayRestart =
    !invalid && pipeline.source !== 'parent_pipeline' && (MR_REF.test(ref) || ref.startsWith(BRANCH_PREFIX));
  const attempt = mayRestart ? `pipeline-${id}` : undefined;
  return [{ ...whole, unstarted: !invalid, attempt, details: [status, invalid, url] }];
}
