import type { Ci, Forge, ForgeQuery, ForgeSnapshot, Pull, TrackedChange } from '../../../src/model/forge.ts';
import { ci } from '../../support/world.ts';
import { type Commit, contains, type Git } from './git.ts';
import { deleteIfAt, PLAIN_PULL, push, squash } from './local-forge.ts';

export interface HostedPull extends Pick<Pull, 'number' | 'title' | 'branch' | 'state' | 'draft' | 'requestedChanges'> {
  head: Commit;
  mergeCommit?: Commit;
}

/** A CI run says nothing until `starts`, and is pending until `ends`. */
export interface Run {
  starts: number;
  ends: number;
  pass: boolean;
}

export type HostedForge = ReturnType<typeof fakeHostedForge>;

/** A forge with pull requests and CI. Its own view is always current, whatever has been fetched. */
export function fakeHostedForge(git: Git, now: () => number, runCi: (commit: Commit) => Run) {
  const pulls: HostedPull[] = [];
  const runs = new Map<Commit, Run & { attempt: number }>();
  const open = () => pulls.filter(({ state }) => state === 'open');
  const conflicts = (head: Commit) => git.conflict(head, git.tip());
  const startCi = (head: Commit) => runs.set(head, { ...runCi(head), attempt: (runs.get(head)?.attempt ?? 0) + 1 });

  /** Follows a push. As on GitHub, no CI starts on a pull request that conflicts. */
  function notice() {
    if (!runs.has(git.tip())) startCi(git.tip());
    for (const pull of open()) {
      const head = git.remote.get(pull.branch);
      if (head) pull.head = head;
      else pull.state = 'closed';
      if (head && !runs.has(head) && !conflicts(head)) startCi(head);
    }
  }

  function ciOf(head: Commit): Ci {
    const run = runs.get(head);
    if (!run || now() < run.starts) return ci('silent');
    if (now() < run.ends) return ci('pending', { checks: ['test'] });
    return run.pass ? ci('pass') : ci('fail', { checks: ['test'], attempt: String(run.attempt) });
  }

  function isTracked(pull: HostedPull, { number, branch, since }: TrackedChange) {
    if (number !== undefined) return pull.number === number;
    const { head, mergeCommit } = pull;
    const from = git.at(since);
    return pull.branch === branch && mergeCommit !== undefined && contains(head, from) && !contains(from, mergeCommit);
  }

  function snapshot({ tracked }: Pick<ForgeQuery, 'tracked'>): ForgeSnapshot {
    const shown = pulls.filter((pull) => pull.state === 'open' || tracked.some((change) => isTracked(pull, change)));
    return {
      hosted: true,
      base: { sha: git.tip().sha, ci: ciOf(git.tip()) },
      pulls: shown.map((pull) => ({
        ...PLAIN_PULL,
        ...pull,
        head: pull.head.sha,
        mergeCommit: pull.mergeCommit?.sha,
        mergeable: now() < (runs.get(pull.head)?.starts ?? 0) ? 'unknown' : conflicts(pull.head) ? 'conflict' : 'yes',
        ci: ciOf(pull.head),
      })),
    };
  }

  const port: Forge = {
    observe: async (query) => snapshot(query),
    async publish({ number, branch, sha, title }) {
      push(git, branch, git.at(sha));
      let pull = pulls.find((one) => one.branch === branch && (one.number === number || one.state === 'open'));
      if (!pull)
        pulls.push(
          (pull = { number: pulls.length + 1, title, branch, head: git.at(sha), state: 'open', draft: false }),
        );
      notice();
      return { number: pull.number };
    },
    async merge(request) {
      const pull = pulls[request.number - 1];
      if (pull?.head.sha !== request.head) return { state: 'moved' };
      if (pull.mergeCommit) return { state: 'merged', commit: pull.mergeCommit.sha };
      if (pull.state !== 'open' || pull.draft || git.tip().sha !== request.baseSha) return { state: 'moved' };
      if (forge.refusing) return { state: 'refused', reason: 'a rule of the base forbids it' };
      const result = squash(git, request);
      if (result.state === 'merged') Object.assign(pull, { state: 'merged', mergeCommit: git.tip() });
      notice();
      return result;
    },
    async rerun(sha, attempt) {
      if (ciOf(git.at(sha)).attempt === attempt) startCi(git.at(sha));
    },
    async deleteBranch(branch, sha) {
      deleteIfAt(git, branch, sha);
      notice();
    },
    setStatuses: async () => {},
    failureLog: async () => '',
  };
  const nextNews = () =>
    Math.min(
      ...[...runs.values()].flatMap(({ starts, ends }) => (ends <= now() ? [] : starts > now() ? starts : ends)),
    );
  const forge = { port, pulls, open, notice, snapshot, ciOf, nextNews, refusing: false };
  runs.set(git.first, { starts: 0, ends: 0, pass: true, attempt: 1 });
  return forge;
}
