// What is done with a commit's pipelines: reruns, logs, and our own statuses.
import * as z from 'zod';
import type { CommitStatus } from '../../model/forge.ts';
import { oneLine, printable } from '../../model/text/text.ts';
import { answered } from '../hosted/api-errors.ts';
import type { Api, Host } from '../hosted/api.ts';
import { STATUS_PREFIX } from '../hosted/ci.ts';
import { describeFailures } from '../hosted/failure-log.ts';
import { isFork, listMrs, type Mr, MRS } from './merge-requests.ts';
import {
  baseChecks,
  type GitlabCheck,
  MR_REF,
  type Pipeline,
  pipelinesAt,
  pullChecks,
  shownPipeline,
} from './pipelines.ts';
import { readProject } from './project.ts';
import { PROJECT } from './rest.ts';

/** Only the jobs that `attempt` names, and only while they are the latest: one that has been retried has a new id. */
export async function rerun(host: Host, sha: string, attempt: string): Promise<'refused' | void> {
  const { api } = host;
  const standing = (await checksAt(host, sha)).flatMap((check) => (check.state === 'pending' ? [] : check.attempt));
  for (const id of attempt.split(',').filter((one) => standing.includes(one))) {
    const pipeline = /^pipeline-(\d+)$/.exec(id)?.[1];
    try {
      await (pipeline ? restart(api, pipeline) : api.send(`POST ${PROJECT}/jobs/{id}/retry`, { id }, z.unknown()));
    } catch (error) {
      // An archived job, or one on a protected branch that the token's account may not merge into.
      if (answered(error, 403)) return 'refused';
      throw error;
    }
  }
}

/** A pipeline with no jobs has nothing to retry. */
async function restart(api: Api, id: string): Promise<unknown> {
  const { ref } = (await api.send(`GET ${PROJECT}/pipelines/{id}`, { id }, z.object({ ref: z.string() }))).data;
  const iid = MR_REF.exec(ref)?.[1];
  return iid
    ? api.send(`POST ${MRS}/{iid}/pipelines`, { iid, data: {} }, z.unknown())
    : api.send(`POST ${PROJECT}/pipeline`, { data: { ref } }, z.unknown());
}

export async function failureLog(host: Host, sha: string): Promise<string> {
  const failed = (await checksAt(host, sha)).filter(
    ({ state, name }) => state === 'fail' && !name.startsWith(STATUS_PREFIX),
  );
  return describeFailures(host.api, failed, { route: `GET ${PROJECT}/jobs/{job}/trace`, useful: withoutCleanUp });
}

/** A runner marks the sections of a log. After the script's come only uploads, cleaning up, and its verdict. */
function withoutCleanUp(log: string): string {
  const end = log.search(/section_end:\d+:(?:step|build)_script/);
  const verdict = end < 0 ? '' : (/ERROR: Job failed.*/.exec(log.slice(end))?.[0] ?? '');
  const script = end < 0 ? log : log.slice(0, end);
  return printable(`${script}\n${verdict}`.replace(/section_(?:start|end):\d+:\S+/g, ''))
    .replace(/^\d{4}-\d\d-\d\dT[\d:.]+Z \d\d[OE][ +]?/gm, '')
    .replace(/\n{2,}/g, '\n');
}

async function checksAt(host: Host, sha: string): Promise<GitlabCheck[]> {
  const mr = await openMrAt(host.api, sha);
  return mr ? (await pullChecks(host, mr)).checks : baseChecks(host, sha);
}

async function openMrAt(api: Api, sha: string): Promise<Mr | undefined> {
  return (await listMrs(api, { state: 'opened' })).find((one) => one.sha === sha && !isFork(one));
}

/**
 * A status becomes a job of a pipeline, or else makes one. Where only a pipeline that succeeds may merge, ours must not
 * be that success, so nothing is posted there on a commit that has no pipeline, or a skipped one.
 */
export async function setStatuses(api: Api, sha: string, statuses: CommitStatus[]): Promise<void> {
  // Any other pipeline that takes a status replaces the one that the merge request shows, and that GitLab merges by.
  const mr = await openMrAt(api, sha);
  const shown = mr && (await shownPipeline(api, mr));
  if (shown && shown.sha !== sha && MR_REF.exec(shown.ref)?.[2] === 'merge') return;
  const pipeline = shown?.sha === sha ? shown : (await pipelinesAt(api, sha))[0];
  // One that failed before it had a job would take on our status, and hide its failure.
  if (pipeline?.status === 'failed' && !(await hasJobs(api, pipeline))) return;
  const wouldPass = !pipeline || pipeline.status === 'skipped';
  if (wouldPass && (await readProject(api)).only_allow_merge_if_pipeline_succeeds) return;
  for (const { name, state, description } of statuses) {
    const data = {
      name: STATUS_PREFIX + name,
      state: state === 'success' ? state : 'failed',
      description: oneLine(description, 250),
      pipeline_id: pipeline?.id,
    };
    await api.send(`POST ${PROJECT}/statuses/{sha}`, { sha, data }, z.unknown()).catch((error: unknown) => {
      // A pipeline that is archived or full takes none.
      if (!pipeline || !answered(error, 400, 404, 422)) throw error;
    });
  }
}

async function hasJobs(api: Api, { id, sha }: Pipeline): Promise<boolean> {
  const filter = { sha, pipeline_id: id, per_page: 1 };
  return (
    (await api.send(`GET ${PROJECT}/repository/commits/{sha}/statuses`, filter, z.array(z.unknown()))).data.length > 0
  );
}
