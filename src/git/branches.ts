import { BRANCH_PREFIX, type BranchFacts, CANDIDATE_PREFIX, type GitFacts } from '../model/branches.ts';
import type { Change } from '../model/ledger.ts';
import { changedPaths, contains, mergeBase } from './commits.ts';
import { git } from './git.ts';
import { type Checkout, sharedRef } from './remote.ts';
import { recordOf } from './own/task-branch.ts';
import { listCommits } from './stack-start.ts';

/** Commits by ref, and their trees by commit. */
export type Refs = ReadonlyMap<string, string> & { trees: ReadonlyMap<string, string> };

/** As a pattern, it matches the orchestrator's branches and also a branch of exactly this name. */
export const STEM: string = BRANCH_PREFIX.slice(0, -1);

/** The base, the orchestrator's branches here and on the remote, and `others` on the remote, in one read. */
export async function readRefs(checkout: Checkout, others: string[]): Promise<Refs> {
  const patterns = [`refs/heads/${STEM}`, ...[STEM, ...others].map((name) => sharedRef(checkout, name))];
  const listing = await git(checkout.root, ['for-each-ref', '--format=%(objectname) %(tree) %(refname)', ...patterns]);
  const lines = [...listing.matchAll(/^(\w+) (\w*) (.+)$/gm)];
  const trees = new Map(lines.map(([, sha = '', tree = '']) => [sha, tree]));
  return Object.assign(new Map(lines.map(([, sha = '', , ref = '']) => [ref, sha])), { trees });
}

/** How each change's branch stands to the base and to the remote. The usual case costs one git process in all. */
export async function branchFacts(
  checkout: Checkout,
  refs: Refs,
  tip: string,
  changes: Change[],
): Promise<Map<string, BranchFacts>> {
  const facts = new Map<string, BranchFacts>();
  if (changes.length === 0) return facts;
  const { root } = checkout;
  const named = changes.flatMap(({ branch, base, jobs }) => [
    refs.get(`refs/heads/${branch}`) ?? tip,
    base,
    ...jobs.map((job) => job.base),
  ]);
  // A base commit among these has been dropped from the base.
  const listed = named.every((sha) => sha === tip) ? [] : await listCommits(root, named, tip);
  const unmerged: Parents = new Map(listed.map(({ commit, parents }) => [commit, parents]));
  for (const change of changes) {
    const head = refs.get(`refs/heads/${change.branch}`);
    const remote = refs.get(sharedRef(checkout, change.adopted?.branch ?? change.branch));
    const history = historyOf(head, unmerged);
    const remoteAhead =
      remote !== undefined && !history.has(remote) && (head === undefined || !(await contains(root, head, remote)));
    const containsTip = history.has(tip);
    const rewound = unmerged.has(change.base) || (await holdsDropped(root, head, change, unmerged));
    const foreign = remoteAhead && !change.adopted && !change.pushed && !(await shareWork(root, head, remote, tip));
    const tree = head && refs.trees.get(head);
    const start = listed.find((one) => one.start && history.has(one.commit))?.start;
    facts.set(change.branch, {
      head,
      tree,
      remote,
      remoteAhead,
      foreign,
      containsTip,
      rewound,
      ...(start && { start }),
    });
  }
  return facts;
}

/** The merge train's throwaway branches that this clone has made. */
export function candidateFacts(checkout: Checkout, refs: Refs): NonNullable<GitFacts['candidates']> {
  const local = [...refs].filter(([ref]) => ref.startsWith(`refs/heads/${CANDIDATE_PREFIX}`));
  return new Map(
    local.map(([ref, head]) => {
      const branch = ref.slice('refs/heads/'.length);
      return [branch, { head, remote: checkout.remote && refs.get(sharedRef(checkout, branch)) }];
    }),
  );
}

/** Whether every file that a branch changes is the same on the base, as after a merge or a squash by hand. */
export async function hasLanded(root: string, head: string, tip: string): Promise<boolean> {
  const own = await changedPaths(root, await mergeBase(root, head, tip), head);
  const differing = new Set(await changedPaths(root, head, tip));
  return own.every((path) => !differing.has(path));
}

/** The task branches that only the remote has. */
export function remoteOnly(checkout: Checkout, refs: Refs): string[] {
  const prefix = sharedRef(checkout, '');
  const shared = [...refs.keys()].filter((ref) => ref.startsWith(prefix + BRANCH_PREFIX));
  return shared.map((ref) => ref.slice(prefix.length)).filter((branch) => !refs.has(`refs/heads/${branch}`));
}

async function shareWork(root: string, head: string | undefined, remote: string, tip: string): Promise<boolean> {
  return head !== undefined && !(await contains(root, tip, await mergeBase(root, head, remote)));
}

/** A job that died after merging the base in, or a person who did so, has left `change.base` behind. */
async function holdsDropped(
  root: string,
  head: string | undefined,
  { jobs }: Change,
  unmerged: Parents,
): Promise<boolean> {
  for (const base of new Set(jobs.map((job) => job.base))) {
    if (head !== undefined && unmerged.has(base) && unmerged.has(await mergeBase(root, head, base))) return true;
  }
  return false;
}

/** Commits, each with its parents. */
type Parents = Map<string, string[]>;

/** `head` and its ancestors, as far as the first ones that the base has. */
function historyOf(head: string | undefined, unmerged: Parents): Set<string> {
  const history = new Set(head === undefined ? [] : [head]);
  for (const commit of history) for (const parent of unmerged.get(commit) ?? []) history.add(parent);
  return history;
}

/** A branch that somebody has checked out, to see why it failed, is left until they are done with it. */
export async function deleteCandidate(root: string, branch: string, sha: string): Promise<void> {
  if ((await recordOf(root, branch)) === sha) await git(root, ['update-ref', '-d', `refs/heads/${branch}`, sha]);
}
