import type { Api } from '../hosted/api.ts';
import { type Check, isTest, type Standard } from '../hosted/ci.ts';
import { checksOf, type GithubCheck } from './checks.ts';
import { graphql } from './graphql.ts';
import { RECENT_CHECKS } from './queries.ts';
import { recentReply } from './replies.ts';

/** The checks of the latest pull requests, whoever's they are. */
export async function recentPullChecks(api: Api, base: string): Promise<Check[]> {
  const { owner, repo } = api.address;
  const { nodes } = (await graphql(api, RECENT_CHECKS, { owner, repo, base }, recentReply)).repository.pullRequests;
  // A stranger can give a job any name, and a head that was fast-forwarded has the base's own runs on it.
  return nodes.flatMap(({ isCrossRepository, mergeCommit, commits }) =>
    commits.nodes.flatMap(({ commit }) =>
      isCrossRepository || commit.oid === mergeCommit?.oid ? [] : checksOf(commit, 'pull'),
    ),
  );
}

/** GitHub reruns all of a workflow's failed and cancelled jobs together, so it is only asked where each is a test. */
export function withSafeReruns(checks: GithubCheck[], standard: Standard): GithubCheck[] {
  const failed = checks.filter(({ state }) => state === 'fail');
  // Where no job has failed, the whole workflow would run again.
  const risky = new Set(failed.filter((check) => check.workflow || !isTest(check, standard)).map(({ run }) => run));
  return checks.map((check) => (risky.has(check.run) ? { ...check, attempt: undefined } : check));
}
