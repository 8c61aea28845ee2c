import { areIds, DIFF_TREE, git, gitFailure, gitList, gitSays, tryGit } from './git.ts';

export interface MergedTree {
  tree: string;
  conflicts: string[];
}

/** The blobs of a regular file that conflicts. A side on which it does not exist has none. */
export interface Sides {
  ancestor?: string;
  ours?: string;
  theirs?: string;
}

const STAGES = ['ancestor', 'ours', 'theirs'] as const;

/**
 * Has a file with `merge=union` conflict like any other. Git would keep both wordings of a line and call that clean,
 * which turns two marks on neighbouring lines of a roadmap into four tasks.
 */
const NO_UNION = 'merge.union.driver=git merge-file -L HEAD -L base -L MERGE_HEAD %A %O %B || exit 1';

const STAND_IN = { name: 'roadmap-orchestrator', email: 'roadmap-orchestrator@localhost' };

/** The commits that this process has made, each with its first parent. Git need not be asked how those two are related. */
const madeOn = new Map<string, string | undefined>();

export function identity({ name, email }: typeof STAND_IN): Record<string, string> {
  return { GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email, GIT_COMMITTER_NAME: name, GIT_COMMITTER_EMAIL: email };
}

/** An agent commits under this address, and git records it for each ref that the agent moves. */
export function jobEmail(job: string): string {
  return `${job}@orchestrator.invalid`;
}

export function isAgentsEmail(email: string): boolean {
  return email.endsWith(jobEmail(''));
}

/** Makes a commit and moves no ref. It is the owner's, or a stand-in's where git has no identity. */
export async function commitTree(
  dir: string,
  tree: string,
  parents: string[],
  message: string,
  env: Record<string, string> = {},
): Promise<string> {
  const args = ['commit-tree', tree, ...parents.flatMap((parent) => ['-p', parent])];
  const input = `${message.replaceAll('\0', '').trim()}\n`;
  const owners = await tryGit(dir, ['-c', 'user.useConfigOnly=true', ...args], { env, input });
  if (owners.code === 0 && areIds(...parents)) madeOn.set(owners.stdout.trim(), parents[0]);
  if (owners.code === 0) return owners.stdout.trim();
  if (!/identity unknown|empty ident/.test(owners.stderr)) throw gitFailure(args, owners);
  return git(dir, args, { env: { ...identity(STAND_IN), ...env }, input });
}

/** Merges two commits away from any worktree. */
export async function mergeTrees(
  dir: string,
  ours: string,
  theirs: string,
): Promise<MergedTree & { sides: Map<string, Sides> }> {
  const args = ['merge-tree', '--write-tree', '--no-messages', '-z', ours, theirs];
  const result = await tryGit(dir, ['-c', NO_UNION, ...args]);
  const [tree = '', ...entries] = result.stdout.split('\0').filter((entry) => entry !== '');
  if (result.code === 129) throw new Error('This git cannot merge without a worktree. Install git 2.38 or newer.');
  if (tree === '' || (result.code !== 0 && result.code !== 1)) throw gitFailure(args, result);
  const sides = new Map<string, Sides>();
  for (const entry of entries) {
    const [, mode = '', blob, stage, path = ''] = /^(\d+) (\w+) (\d)\t(.*)$/s.exec(entry) ?? [];
    const side = mode.startsWith('100') ? STAGES[Number(stage) - 1] : undefined;
    sides.set(path, { ...sides.get(path), ...(side && { [side]: blob }) });
  }
  const conflicts = [...sides.keys()];
  // Some conflicts, such as a folder renamed two ways, name no file.
  return { tree, sides, conflicts: result.code === 1 && conflicts.length === 0 ? ['a renamed folder'] : conflicts };
}

export async function contains(dir: string, commit: string, ancestor: string): Promise<boolean> {
  if (commit === ancestor || madeOn.get(commit) === ancestor) return true;
  return gitSays(dir, ['merge-base', '--is-ancestor', ancestor, commit], { lasting: areIds(commit, ancestor) });
}

export async function mergeBase(dir: string, one: string, other: string): Promise<string> {
  if (one === other || madeOn.get(one) === other) return other;
  return git(dir, ['merge-base', one, other], { lasting: areIds(one, other) });
}

export async function resolveRef(dir: string, ref: string): Promise<string | undefined> {
  const { code, stdout } = await tryGit(dir, ['rev-parse', '--quiet', '--verify', `${ref}^{commit}`]);
  return code === 0 ? stdout.trim() : undefined;
}

/** A rename counts as both of its paths. */
export async function changedPaths(dir: string, from: string, to: string): Promise<string[]> {
  return gitList(dir, [...DIFF_TREE, '--name-only', '--no-renames', '-z', from, to]);
}

/** The files that are new, and not just renamed. */
export async function addedPaths(dir: string, from: string, to: string): Promise<string[]> {
  return gitList(dir, [...DIFF_TREE, '--name-only', '--find-renames', '--diff-filter=A', '-z', from, to]);
}

/** Those of `commits`, oldest first, that `git revert` or a forge's Revert button has taken out of `tip`, and not put back. */
export async function revertedAmong(dir: string, commits: string[], tip: string): Promise<string[]> {
  const range = [tip, ...commits.slice(0, 1).map((oldest) => `^${oldest}`)];
  const options = ['--ignore-missing', '--topo-order', '--no-show-signature', '-z', '--format=%H %B'];
  const undone: string[] = [];
  const isUndone = (commit: string): boolean => undone.some((id) => commit.startsWith(id));
  // Newest first, so a revert that was itself reverted is known to be.
  for (const entry of await gitList(dir, ['log', ...options, '--grep=^This reverts commit ', ...range, '--'])) {
    if (isUndone(entry)) continue;
    for (const [, id = ''] of entry.matchAll(/^This reverts commit ([0-9a-f]{7,64})\b/gm)) undone.push(id);
  }
  return commits.filter(isUndone);
}
