import * as z from 'zod';
import { printable } from '../../model/text/text.ts';
import { answered } from '../hosted/api-errors.ts';
import type { Api } from '../hosted/api.ts';
import { describeFailures } from '../hosted/failure-log.ts';
import { checksOf, wholeCommit } from './checks.ts';

/** How GitHub refuses to run a workflow again, such as one that is over a month old. */
const NO_RERUN = /unable to re-?(try|run)|cannot be re-?(tried|run)/i;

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
  const checks = checksOf(await wholeCommit(api, sha), 'pull');
  const failed = checks.filter(({ state, incidental }) => state === 'fail' && !incidental);
  return describeFailures(api, failed, {
    route: 'GET /repos/{owner}/{repo}/actions/jobs/{job}/logs',
    useful: usefulEnd,
  });
}

/** After the last error comes only the runner's cleaning up. */
function usefulEnd(log: string): string {
  const lines = printable(log)
    .replace(/^\uFEFF?\d{4}-\d\d-\d\dT[\d:.]+Z ?/gm, '')
    .split('\n');
  const last = lines.findLastIndex((line) => line.startsWith('##[error]'));
  return (last < 0 ? lines : lines.slice(0, last + 1)).join('\n');
}
