// Running failed jobs again, which Gitea's API can from 1.26 on.
import * as z from 'zod';
import { answered, ifMissingOrForbidden } from '../hosted/api-errors.ts';
import type { Api } from '../hosted/api.ts';
import { type GiteaCheck, readChecks } from './checks.ts';
import { REPO } from './reads.ts';

const RUN = `${REPO}/actions/runs/{run}`;
const runSchema = z.object({ head_sha: z.string(), status: z.string() });

/** A commit's checks, with an attempt on each failure that can be rerun. That costs requests only where a job has failed. */
export async function rerunnableChecks(api: Api, sha: string): Promise<GiteaCheck[]> {
  const checks = await readChecks(api, sha);
  const hasFailed = ({ state, incidental }: GiteaCheck): boolean => state === 'fail' && !incidental;
  const ids = new Set(checks.filter(hasFailed).flatMap(({ run }) => run ?? []));
  if (ids.size === 0 || !(await canRerun(api))) return checks;
  const statuses = new Map<string | undefined, string>();
  for (const run of ids) {
    const reply = await api.send(`GET ${RUN}`, { run }, runSchema).catch(ifMissingOrForbidden);
    // Anybody who may post a status can give it any link.
    if (reply?.data.head_sha === sha) statuses.set(run, reply.data.status);
  }
  return checks.map((check) => {
    const status = hasFailed(check) ? statuses.get(check.run) : undefined;
    if (status === undefined) return check;
    // A run cannot be rerun before it ends.
    return status === 'completed'
      ? { ...check, attempt: String(check.id) }
      : { ...check, state: 'pending', cancelled: false };
  });
}

export async function rerun(api: Api, sha: string, attempt: string): Promise<'refused' | void> {
  const named = (await rerunnableChecks(api, sha)).filter((check) => attempt.split(',').includes(check.attempt ?? ''));
  for (const { run, job } of new Map(named.map((check) => [check.run, check])).values()) {
    try {
      // The route for one job came first. The one for a whole run would repeat what has passed, which may deploy.
      await api.send(`POST ${RUN}/rerun-failed-jobs`, { run }, z.unknown()).catch((error: unknown) => {
        if (!answered(error, 404)) throw error;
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
