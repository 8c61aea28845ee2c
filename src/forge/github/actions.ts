import * as z from 'zod';
import { ForgeError } from '../../model/forge.ts';
import { oneLine, printable, tail } from '../../model/text/text.ts';
import { answered } from '../hosted/api-errors.ts';
import type { Api } from '../hosted/api.ts';
import { checksOf, type GithubCheck, wholeCommit } from './checks.ts';

/** How GitHub refuses to run a workflow again, such as one that is over a month old. */
const NO_RERUN = /unable to re-?(try|run)|cannot be re-?(tried|run)/i;

const LOGS_READ = 4;
const LOG_LIMIT = 6000;
/** How much of a log's end is held while it is read. A whole one can be larger than memory. */
const WINDOW = 1_000_000;

/** Only the runs that `attempt` names: another failed workflow on the commit may be a deployment. */
export async function rerun(api: Api, sha: string, attempt: string): Promise<'refused' | void> {
  const named = checksOf(await wholeCommit(api, sha), 'pull').filter(
    (check) => check.state !== 'pending' && check.attempt && attempt.split(',').includes(check.attempt),
  );
  for (const run of new Set(named.map((check) => check.run))) {
    const hasFailedJob = named.some((check) => check.run === run && check.job && check.state === 'fail');
    const what = hasFailedJob ? 'rerun-failed-jobs' : 'rerun';
    try {
      await api.send(`POST /repos/{owner}/{repo}/actions/runs/{run}/${what}`, { run }, z.unknown());
    } catch (error) {
      if (answered(error, 403) && NO_RERUN.test(error.said)) return 'refused';
      if (!answered(error, 403) || !/already running/i.test(error.said)) throw error;
    }
  }
}

export async function failureLog(api: Api, sha: string): Promise<string> {
  // When one job of a matrix fails the rest are cancelled, and their logs tell nothing.
  const cancelled = ({ details }: GithubCheck): number => Number(details.includes('CANCELLED'));
  const failed = (await failedChecks(api, sha)).sort((a, b) => cancelled(a) - cancelled(b));
  const logged = failed.filter(({ job }) => job).slice(0, LOGS_READ);
  const parts: string[] = [];
  for (const check of failed.slice(0, 50)) {
    const heading = oneLine(`${check.name}: ${check.details.filter(Boolean).join(', ')}`, 600);
    parts.push(logged.includes(check) ? `${heading}\n${await jobLog(api, check)}` : heading);
  }
  return parts.join('\n\n');
}

async function failedChecks(api: Api, sha: string): Promise<GithubCheck[]> {
  const checks = checksOf(await wholeCommit(api, sha), 'pull');
  return checks.filter(({ state, incidental }) => state === 'fail' && !incidental);
}

async function jobLog(api: Api, { job }: GithubCheck): Promise<string> {
  try {
    const route = 'GET /repos/{owner}/{repo}/actions/jobs/{job}/logs';
    const { data } = await api.send(route, { job }, z.instanceof(ReadableStream), { stream: true });
    let end = '';
    for await (const text of data.pipeThrough(new TextDecoderStream())) end = (end + text).slice(-WINDOW);
    return usefulEnd(end);
  } catch (error) {
    // Logs expire, and a fixer can do without one. A rate limit must be heard of.
    if (error instanceof ForgeError && error.retryAt) throw error;
    return '(Its log could not be read.)';
  }
}

/** After the last error comes only the runner's cleaning up. */
function usefulEnd(log: string): string {
  const lines = printable(log)
    .replace(/^\uFEFF?\d{4}-\d\d-\d\dT[\d:.]+Z ?/gm, '')
    .split('\n');
  const last = lines.findLastIndex((line) => line.startsWith('##[error]'));
  return tail((last < 0 ? lines : lines.slice(0, last + 1)).join('\n').trim(), LOG_LIMIT);
}
