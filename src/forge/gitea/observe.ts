import * as z from 'zod';
import type { ForgeQuery, ForgeSnapshot, Pull, TrackedChange } from '../../model/forge.ts';
import type { Api, Host } from '../hosted/api.ts';
import { baseCi, type Check, needsPullChecks, pullCi, requiresChecks, type Standard, unreadCi } from '../hosted/ci.ts';
import { isPullOf, mergedSince } from '../hosted/tracked.ts';
import { hasFailed, rerunnableChecks } from './actions.ts';
import { type GiteaCheck, readChecks, requirementsOf } from './checks.ts';
import { withConflict } from './conflict.ts';
import {
  checkRepository,
  everyPage,
  type Facts,
  factsOf,
  type GiteaPull,
  isFork,
  openPulls,
  readBranch,
  readPull,
  recentlyClosed,
  REPO,
} from './reads.ts';
import { readStamps } from './talk.ts';

/** Of the open ones, and again of the closed. Each costs a request. */
const RECENT_PULLS = 5;

const reviewSchema = z.object({
  id: z.number(),
  state: z.string(),
  official: z.boolean(),
  dismissed: z.boolean(),
  user: z.object({ login: z.string() }).nullable(),
});

/** Each pull request's checks and reviews are requests of their own, so only tracked ones are read in full. */
export async function observe(host: Host, { base, tracked, talks = [] }: ForgeQuery): Promise<ForgeSnapshot> {
  const { api, checkout, ci } = host;
  // For a moment after its first push a repository still counts as empty, and its list of pull requests is a 404.
  const { empty } = await checkRepository(api);
  const open = empty ? [] : (await openPulls(api)).filter((pull) => pull.base.ref === base);
  const found = await Promise.all(open.map((pull) => factsOf(api, pull, base)));
  for (const change of tracked) {
    if (!found.some((facts) => isPullOf(change, facts))) found.push(...(await lookUp(host, change, base)));
  }

  const branch = await readBranch(api, base);
  const sha = branch.commit.id;
  const checksOf = new Map<Facts, GiteaCheck[]>();
  for (const facts of found.filter((one) => one.state === 'open' && tracked.some((change) => isPullOf(change, one))))
    checksOf.set(facts, await rerunnableChecks(api, facts.head));
  const baseChecks = await rerunnableChecks(api, sha, { all: [...checksOf.values()].flat().some(hasFailed) });
  const standard = { ci, required: requirementsOf(branch, 'pull'), baseChecks };
  const pulls: Pull[] = [];
  for (const facts of found) {
    const own = checksOf.get(facts);
    if (own) {
      pulls.push({
        ...(await withConflict(checkout, facts, sha)),
        ...(await reviewsOf(api, facts.number, branch.required_approvals)),
        ci: pullCi(own, standard),
      });
    } else pulls.push({ ...facts, ci: unreadCi(), awaitsHuman: false });
  }
  const onBase: Standard = { ...standard, required: requirementsOf(branch, 'base') };
  const pullFails = pulls.some((pull) => pull.ci.state === 'fail');
  if (needsPullChecks(onBase, pullFails)) onBase.pullChecks = await recentPullChecks(api, base, open);
  // Only an administrator is shown whether branches must be up to date, so that is learned from a refusal.
  const checks =
    branch.enable_status_check === true && (standard.required.length === 0 || requiresChecks(standard.required));
  const demands = { checks, upToDate: false, queue: false };
  const stamps = await readStamps(
    api,
    talks.filter((number) => !pulls.some((pull) => pull.number === number)),
  );
  return { hosted: true, base: { sha, ci: baseCi(onBase) }, pulls, stamps, demands };
}

async function recentPullChecks(api: Api, base: string, open: GiteaPull[]): Promise<Check[]> {
  // A stranger can give a job any name, and a head that was fast-forwarded has the base's own runs on it.
  const telling = (pulls: GiteaPull[]): GiteaPull[] =>
    pulls
      .filter((pull) => pull.base.ref === base && !isFork(pull) && pull.head.sha !== pull.merge_commit_sha)
      .slice(0, RECENT_PULLS);
  const recent = [...telling(open.toReversed()), ...telling(await recentlyClosed(api))];
  return (await Promise.all(recent.map(({ head }) => readChecks(api, head.sha)))).flat();
}

async function lookUp({ api, checkout }: Host, change: TrackedChange, base: string): Promise<Facts[]> {
  if (change.number !== undefined) {
    const pull = await readPull(api, change.number);
    return pull ? [await factsOf(api, pull, base)] : [];
  }
  for (const pull of (await recentlyClosed(api)).filter(({ head }) => head.label === change.branch)) {
    const facts = await factsOf(api, pull, base);
    if (await mergedSince(checkout, change, facts)) return [facts];
  }
  return [];
}

/** A review is official when its author may write, or is on the branch's list of approvers. */
async function reviewsOf(
  api: Api,
  number: number,
  approvals: number,
): Promise<Pick<Pull, 'awaitsHuman' | 'objectors'>> {
  const all = await everyPage(api, `GET ${REPO}/pulls/{number}/reviews`, { number }, reviewSchema);
  const opinions = all
    .filter(({ state }) => ['APPROVED', 'REQUEST_CHANGES'].includes(state))
    .sort((a, b) => a.id - b.id);
  const latest = [...new Map(opinions.map((review) => [review.user?.login, review])).values()];
  const standing = (state: string): typeof latest =>
    latest.filter((review) => review.state === state && !review.dismissed);
  // Asking someone to review again moves the official mark from their objection to that request.
  const objectors = standing('REQUEST_CHANGES')
    .filter(({ user }) => all.some((review) => review.official && review.user?.login === user?.login))
    .map(({ user }) => user?.login ?? 'Someone');
  const approved = standing('APPROVED').filter(({ official }) => official).length;
  return { awaitsHuman: objectors.length > 0 || approved < approvals, objectors };
}
