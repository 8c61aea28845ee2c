import { git } from './git.ts';

/** What one commit does to one path. A blob is absent on the side where there is no file, as for a submodule. */
export interface Touch {
  commit: string;
  path: string;
  before?: string;
  after?: string;
  added: boolean;
}

export interface History {
  /** Newest first. */
  commits: string[];
  touches: Touch[];
}

/** The commits of `head` beyond `known`, and the files that they write. A merge counts only for what no parent has. */
export async function historyOf(root: string, head: string, known: string[]): Promise<History> {
  const flags = [
    '-z',
    '--topo-order',
    '--raw',
    '--no-abbrev',
    '--no-renames',
    '--no-relative',
    '--root',
    '--diff-merges=combined',
  ];
  const args = ['log', ...flags, '--ignore-submodules=none', '--format=%H', head, '--not', ...known, '--'];
  const history: History = { commits: [], touches: [] };
  const entries = (await git(root, args)).matchAll(/(:+)([^\0]+)\0([^\0]+)\0|([0-9a-f]{40,})\0/g);
  for (const [, colons = '', raw = '', path = '', commit] of entries) {
    if (commit !== undefined) history.commits.push(commit);
    else {
      // A mode for each parent and for the commit, then as many ids, then a letter for each parent.
      const [fields, sides] = [raw.split(' '), colons.length + 1];
      const blob = (side: number): string | undefined =>
        /^1[02]/.test(fields[side] ?? '') ? fields[sides + side] : undefined;
      const added = /^A+$/.test(fields.at(-1) ?? '');
      history.touches.push({
        commit: history.commits.at(-1) ?? '',
        path,
        before: blob(0),
        after: blob(sides - 1),
        added,
      });
    }
  }
  return history;
}

export interface Unpublished {
  commits: string[];
  /** The newest commits under them that cannot be rewritten: the branch as it was pushed, the base, or both. */
  floor: string[];
}

/** The commits of `head` that neither a remote nor `known` has, and which may therefore be rewritten. */
export async function unpublished(root: string, head: string, known: string[]): Promise<Unpublished> {
  const args = ['rev-list', '--topo-order', '--reverse', '--parents', head, '--not', '--remotes', ...known, '--'];
  const lines = (await git(root, args)).split('\n').filter(Boolean);
  const commits = lines.map((line) => line.split(' ')[0] ?? '');
  const parents = lines.flatMap((line) => line.split(' ').slice(1)).filter((parent) => !commits.includes(parent));
  return { commits, floor: commits.length === 0 ? [head] : await newestOf(root, parents) };
}

/** Those of the commits that no other of them contains, in their order. */
export async function newestOf(root: string, commits: string[]): Promise<string[]> {
  const distinct = [...new Set(commits)];
  if (distinct.length < 2) return distinct;
  const newest = await git(root, ['merge-base', '--independent', ...distinct]);
  return distinct.filter((commit) => newest.includes(commit));
}
