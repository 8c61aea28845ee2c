import { BRANCH_PREFIX, type BranchFacts, CANDIDATE_PREFIX, type GitFacts } from '../model/branches.ts';
import type { Change } from '../model/ledger.ts';
import { changedPaths, contains, mergeBase } from './commits.ts';
import { git } from './git.ts';
import { type Checkout, sharedRef } from './remote.ts';
import { recordOf } from './own/task-branch.ts';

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

/** How each change's branch stands to the base and to the remote. The usual case costs two git processes in all. */
export async function branchFacts(
  checkout: Checkout,
  refs: Refs,
  tip: string,
  changes: Change[],
): Promise<Map<string, BranchFacts>> {
  const facts = new Map<string, BranchFacts>();
  if (changes.length === 0) return facts;
  const { root } = checkout;
  const [current, dropped] = await Promise.all([headsContaining(root, tip), droppedCommits(root, tip, changes)]);
  for (const change of changes) {
    const head = refs.get(`refs/heads/${change.branch}`);
    const remote = refs.get(sharedRef(checkout, change.adopted?.branch ?? change.branch));
    const remoteAhead = remote !== undefined && (head === undefined || !(await contains(root, head, remote)));
    const containsTip = head !== undefined && current.has(head);
    const rewound = dropped.has(change.base) || (await holdsDropped(root, head, change, dropped));
    const foreign = remoteAhead && !change.adopted && !change.pushed && !(await shareWork(root, head, remote, tip));
    const tree = head && refs.trees.get(head);
    facts.set(change.branch, { head, tree, remote, remoteAhead, foreign, containsTip, rewound });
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

async function headsContaining(root: string, tip: string): Promise<Set<string>> {
  const args = ['for-each-ref', '--format=%(objectname)', '--contains', tip, `refs/heads/${BRANCH_PREFIX}`];
  return new Set((await git(root, args)).split('\n'));
}

/** A job that died after merging the base in, or a person who did so, has left `change.base` behind. */
async function holdsDropped(
  root: string,
  head: string | undefined,
  { jobs }: Change,
  dropped: Set<string>,
): Promise<boolean> {
  for (const base of new Set(jobs.map((job) => job.base))) {
    if (head !== undefined && dropped.has(base) && dropped.has(await mergeBase(root, head, base))) return true;
  }
  return false;
}

/** Commits that changes may build on and that the base no longer has. */
async function droppedCommits(root: string, tip: string, changes: Change[]): Promise<Set<string>> {
  const older = changes
    .flatMap(({ base, jobs }) => [base, ...jobs.map((job) => job.base)])
    .filter((sha) => sha !== tip);
  if (older.length === 0) return new Set();
  const input = [...older, `^${tip}`, ''].join('\n');
  return new Set((await git(root, ['rev-list', '--ignore-missing', '--stdin'], { input })).split('\n'));
}

/** A branch that somebody has checked out, to see why it failed, is left until they are done with it. */
export async function deleteCandidate(root: string, branch: string, sha: string): Promise<void> {
  if ((await recordOf(root, branch)) === sha) await git(root, ['update-ref', '-d', `refs/heads/${branch}`, sha]);
}
