import type { Repository, Source } from '../../../src/engine/ports.ts';
import { BRANCH_PREFIX, type BranchFacts, CANDIDATE_PREFIX } from '../../../src/model/branches.ts';
import type { Ledger } from '../../../src/model/ledger.ts';
import { roadmapOf } from './codebase.ts';
import { type Commit, contains, type Git } from './git.ts';

export const WORKTREES = '/repo.worktrees';

export function fakeRepository(git: Git): Repository {
  return {
    base: async () => 'main',
    async fetch() {
      git.fetched.clear();
      for (const [branch, head] of git.remote) git.fetched.set(branch, head);
    },
    isStale: async (tip) => git.tip().sha !== tip,
    async observe(ledger) {
      const tip = git.fetched.get('main')!;
      const ours = [...git.local.keys(), ...git.fetched.keys()].filter((name) => name.startsWith(BRANCH_PREFIX));
      const taken = new Set([...ours, ...git.worktrees.keys()].map((name) => name.split('/').at(-1)!.toLowerCase()));
      const branches = branchFacts(git, ledger, tip);
      const made = [...git.local].filter(([name]) => name.startsWith(CANDIDATE_PREFIX));
      const candidates = new Map(
        made.map(([name, { sha }]) => [name, { head: sha, remote: git.fetched.get(name)?.sha }]),
      );
      return {
        base: 'main',
        tip: tip.sha,
        tree: git.treeId(tip.tree),
        worktrees: WORKTREES,
        taken,
        branches,
        candidates,
      };
    },
    async mergedTree(head, tip) {
      const { tree, conflicts } = git.plainMerge(git.at(head), git.at(tip));
      return conflicts.length === 0 ? git.treeId(tree) : undefined;
    },
    async discard(branch, sha) {
      if (git.local.get(branch)?.sha === sha) git.local.delete(branch);
    },
    hasLanded: async (head, tip) => hasLanded(git, git.at(head), git.at(tip)),
    async collect({ branch, worktree }, sha) {
      if (git.local.get(branch)?.sha !== sha) throw new Error(`${branch} has moved`);
      if (git.worktrees.get(worktree)?.dirty) throw new Error(`${worktree} has edits`);
      git.worktrees.delete(worktree);
      git.local.delete(branch);
    },
  };
}

export function fakeSource(git: Git): Source {
  return { list: async ({ tip }) => roadmapOf(git.at(tip).tree), recordDone: async () => {} };
}

export function hasLanded(git: Git, head: Commit, tip: Commit) {
  return git.ownPaths(head, tip).every((path) => head.tree[path] === tip.tree[path]);
}

function branchFacts(git: Git, { changes, finished }: Ledger, tip: Commit) {
  const facts = new Map<string, BranchFacts>();
  for (const { branch, adopted, base, jobs } of changes) {
    const [head, remote] = [git.local.get(branch), git.fetched.get(adopted?.branch ?? branch)];
    facts.set(branch, {
      head: head?.sha,
      tree: head && git.treeId(head.tree),
      remote: remote?.sha,
      remoteAhead: remote !== undefined && !(head && contains(head, remote)),
      containsTip: head !== undefined && contains(head, tip),
      ...(head?.start && {
        start: { commit: head.start.sha, base: head.start.parents[0].sha, job: head.start.startOf! },
      }),
      rewound: [git.at(base), ...(head ? jobs.map((job) => git.mergeBase(head, git.at(job.base))) : [])].some(
        (under) => !contains(tip, under),
      ),
    });
  }
  for (const { leftover, end } of finished) {
    if (!leftover) continue;
    const [head, folder] = [git.local.get(leftover.branch), git.worktrees.get(leftover.worktree)];
    facts.set(leftover.branch, {
      head: head?.sha,
      remoteAhead: false,
      containsTip: false,
      rewound: false,
      landed: end === 'dropped' && head !== undefined && hasLanded(git, head, tip),
      worktree: folder ? (folder.dirty ? 'dirty' : 'clean') : 'missing',
    });
  }
  return facts;
}
