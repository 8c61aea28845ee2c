import type {
  Ci,
  Demands,
  Forge,
  ForgeQuery,
  ForgeSnapshot,
  MergeRequest,
  Pull,
  TrackedChange,
} from '../../../src/model/forge.ts';
import type { Remark } from '../../../src/model/talk.ts';
import { ci } from '../../support/world.ts';
import { type Commit, contains, type Git, type Tree } from './git.ts';
import { deleteIfAt, PLAIN_PULL, push, squash } from './local-forge.ts';
import { fakeMergeQueue } from './merge-queue.ts';

export interface HostedPull extends Pick<Pull, 'number' | 'title' | 'branch' | 'state' | 'draft'> {
  remarks?: Remark[];
  head: Commit;
  mergeCommit?: Commit;
}

/** A CI run says nothing until `starts`, and is pending until `ends`. */
export interface Run {
  starts: number;
  ends: number;
  pass: boolean;
  /** It fails without running a step. */
  unstarted?: boolean;
}

/** The rules of the base, and the habits of its CI. */
export interface Rules extends Partial<Demands> {
  /** It does not say that it wants branches up to date until it refuses one, as Gitea does not. */
  secretive?: boolean;
  /** What runs on the train's branches, if not all of CI: nothing, or a check of titles that always passes. */
  onCandidates?: 'nothing' | 'lint';
  /** A bot labels them for adoption. */
  labelsCandidates?: boolean;
}

export const CHECKS_REQUIRED = 'its required checks have not passed';

export type HostedForge = ReturnType<typeof fakeHostedForge>;

/** A forge with pull requests and CI. Its own view is always current, whatever has been fetched. */
export function fakeHostedForge(git: Git, now: () => number, runCi: (commit: Commit) => Run, rules: Rules = {}) {
  const pulls: HostedPull[] = [];
  const runs = new Map<Commit, Run & { attempt: number }>();
  const open = () => pulls.filter(({ state }) => state === 'open');
  const conflicts = (head: Commit) => git.conflict(head, git.tip());
  /** The runs that have yet to end, and the commits that CI has run on, by tree. */
  const [running, byTree] = [new Set<Run>(), new Map<string, Commit[]>()];
  const queue = fakeMergeQueue(git, { start: startCi, of: ciOf }, (pull, request) => {
    const base = git.tip();
    land(pull, request);
    forge.onQueueMerge(request, base);
  });

  function startCi(head: Commit) {
    const run = { ...runCi(head), attempt: (runs.get(head)?.attempt ?? 0) + 1 };
    runs.set(head, run);
    running.add(run);
    byTree.set(git.treeId(head.tree), [...(byTree.get(git.treeId(head.tree)) ?? []), head]);
    if (head !== git.tip()) forge.runsBeforeMerging++;
  }

  function land(pull: HostedPull, request: MergeRequest) {
    const result = squash(git, request);
    if (result.state === 'merged') Object.assign(pull, { state: 'merged', mergeCommit: git.tip() });
    return result;
  }

  /** Follows a push. As on GitHub, no CI starts on a pull request that conflicts. */
  function notice() {
    for (const pull of open()) {
      const head = git.remote.get(pull.branch);
      if (head) pull.head = head;
      else pull.state = 'closed';
      const ignored = rules.onCandidates === 'nothing' && head?.stacks;
      if (head && !runs.has(head) && !ignored && !conflicts(head)) startCi(head);
    }
    queue.advance();
    if (!runs.has(git.tip())) startCi(git.tip());
  }

  function ciOf(head: Commit): Ci {
    const run = runs.get(head);
    if (!run || now() < run.starts) return ci('silent');
    if (now() < run.ends) return ci('pending', { checks: ['test'] });
    if (run.unstarted) return ci('pending', { checks: ['test'], unstarted: true, attempt: String(run.attempt) });
    if (rules.onCandidates === 'lint' && head.stacks) return ci('pass', { passed: ['lint'] });
    return run.pass
      ? ci('pass', { passed: ['lint', 'test'] })
      : ci('fail', { checks: ['test'], attempt: String(run.attempt) });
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
      demands: { checks: !!rules.checks, upToDate: !!rules.upToDate && !rules.secretive, queue: !!rules.queue },
      base: { sha: git.tip().sha, ci: ciOf(git.tip()) },
      pulls: shown.map((pull) => ({
        ...PLAIN_PULL,
        ...pull,
        head: pull.head.sha,
        mergeCommit: pull.mergeCommit?.sha,
        mergeable: now() < (runs.get(pull.head)?.starts ?? 0) ? 'unknown' : conflicts(pull.head) ? 'conflict' : 'yes',
        ci: ciOf(pull.head),
        labels: rules.labelsCandidates && pull.head.stacks ? ['orchestrator'] : [],
        inMergeQueue: queue.has(pull),
      })),
    };
  }

  function comment(pull: HostedPull, by: string, body: string) {
    pull.remarks = [
      ...(pull.remarks ?? []),
      { id: `${pull.number}-${pull.remarks?.length ?? 0}`, by, body, at: now() },
    ];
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
      if (queue.has(pull)) return { state: 'queued' };
      const stale = request.enqueue ? !rules.queue : git.tip().sha !== request.baseSha;
      if (pull.state !== 'open' || pull.draft || stale) return { state: 'moved' };
      if (forge.refusing) return { state: 'refused', reason: 'a rule of the base forbids it' };
      if (conflicts(pull.head)) return { state: 'conflict' };
      if (rules.checks && ciOf(pull.head).state !== 'pass') return { state: 'refused', reason: CHECKS_REQUIRED };
      if (rules.upToDate && !rules.queue && !contains(pull.head, git.tip()))
        return { state: 'conflict', outdated: true };
      if (rules.queue) queue.add(pull, request);
      const result = rules.queue ? ({ state: 'queued' } as const) : land(pull, request);
      notice();
      return result;
    },
    async dequeue(number) {
      const pull = pulls[number - 1];
      const was = pull.mergeCommit ? 'merged' : queue.has(pull) ? 'removed' : 'absent';
      queue.remove(pull);
      notice();
      return was;
    },
    async close(number) {
      if (pulls[number - 1].state === 'open') pulls[number - 1].state = 'closed';
    },
    async rerun(sha, attempt) {
      if (ciOf(git.at(sha)).attempt === attempt) startCi(git.at(sha));
    },
    async deleteBranch(branch, sha) {
      const gone = deleteIfAt(git, branch, sha);
      notice();
      return gone;
    },
    talk: {
      remarks: async (number) => structuredClone(pulls[number - 1]?.remarks ?? []),
      canWrite: async (login) => login !== 'stranger',
      say: async (number, body) => comment(pulls[number - 1], 'owner', body),
    },
    setStatuses: async () => {},
    failureLog: async () => '',
  };
  function nextNews() {
    for (const run of running) if (run.ends <= now()) running.delete(run);
    return Math.min(...[...running].map(({ starts, ends }) => (starts > now() ? starts : ends)));
  }

  const forge = {
    port,
    pulls,
    rules,
    queue,
    open,
    notice,
    comment,
    snapshot,
    ciOf,
    nextNews,
    hasPassed: (tree: Tree) => byTree.get(git.treeId(tree))?.some((one) => ciOf(one).passed?.includes('test')) === true,
    refusing: false,
    runsBeforeMerging: 0,
    onQueueMerge(_request: MergeRequest, _base: Commit) {},
  };
  runs.set(git.first, { starts: 0, ends: 0, pass: true, attempt: 1 });
  return forge;
}
