// Running jobs again, which Gitea's API can from 1.26 on.
import * as z from 'zod';
import { answered, ifMissingOrForbidden } from '../hosted/api-errors.ts';
import type { Api } from '../hosted/api.ts';
import { type GiteaCheck, readChecks } from './checks.ts';
import { REPO } from './reads.ts';

const RUN = `${REPO}/actions/runs/{run}`;
const runSchema = z.object({ head_sha: z.string(), status: z.string() });
const jobSchema = z.object({ runner_id: z.number().optional() });

export function hasFailed({ state, incidental }: GiteaCheck): boolean {
  return state === 'fail' && !incidental;
}

/**
 * A commit's checks, with an attempt on each failure that can be rerun. That costs requests only where a job has failed.
 * With `all`, every job gets one, so that a base can be asked whether it still passes.
 */
export async function rerunnableChecks(api: Api, sha: string, { all = false } = {}): Promise<GiteaCheck[]> {
  const checks = await readChecks(api, sha);
  const wanted = checks.filter((check) => (all ? !check.incidental : hasFailed(check)));
  const ids = new Set(wanted.flatMap(({ run }) => run ?? []));
  if (ids.size === 0 || !(await canRerun(api))) return checks;
  for (const run of ids) {
    const reply = await api.send(`GET ${RUN}`, { run }, runSchema).catch(ifMissingOrForbidden);
    // Anybody who may post a status can give it any link.
    if (reply?.data.head_sha !== sha) continue;
    const jobs = wanted.filter((check) => check.run === run);
    for (const check of jobs) {
      check.attempt = String(check.id);
      // A run cannot be rerun before it ends.
      if (hasFailed(check) && reply.data.status !== 'completed')
        Object.assign(check, { state: 'pending', cancelled: false });
      else if (check.cancelled) check.unreached = await hadNoRunner(api, check);
    }
    // Gitea cancels the jobs that no runner has taken within a day. A person's cancel mostly ends one that has begun.
    const cancelled = jobs.filter((check) => check.cancelled);
    if (cancelled.every(({ unreached }) => unreached)) for (const check of cancelled) check.unstarted = true;
  }
  return checks;
}

async function hadNoRunner(api: Api, { job }: GiteaCheck): Promise<boolean> {
  const reply = await api.send(`GET ${REPO}/actions/jobs/{job}`, { job }, jobSchema).catch(ifMissingOrForbidden);
  return reply !== undefined && !reply.data.runner_id;
}

export async function rerun(api: Api, sha: string, attempt: string): Promise<'refused' | void> {
  const named = (await rerunnableChecks(api, sha, { all: true })).filter(
    (check) => check.state !== 'pending' && check.attempt && attempt.split(',').includes(check.attempt),
  );
  for (const check of new Map(named.map((one) => [one.run, one])).values()) {
    const { run, job } = check;
    try {
      // Only a run of tests alone is named for having passed. Another's jobs that have passed may deploy.
      const what = hasFailed(check) ? 'rerun-failed-jobs' : 'rerun';
      await api.send(`POST ${RUN}/${what}`, { run }, z.unknown()).catch((error: unknown) => {
        if (!answered(error, 404)) throw error;
        // The route for one job came first.
        return api.send(`POST ${RUN}/jobs/{job}/rerun`, { run, job }, z.unknown());
      });
    } catch (error) {
      if (answered(error, 400, 403, 404)) return 'refused';
      throw error;
    }
  }
}

/** Forgejo has numbers of its own, and then names the Gitea that it follows: 11.0.1+gitea-1.22.0. */
async function canRerun(api: Api): Promise<boolean> {
  const { version } = (await api.send('GET /version', {}, z.object({ version: z.string() }))).data;
  const [major = 0, minor = 0] = version
    .replace(/^.*gitea-|^v/, '')
    .split('.')
    .map(Number);
  return major > 1 || (major === 1 && minor >= 26);
}
