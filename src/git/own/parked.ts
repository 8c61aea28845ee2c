import { changedPaths, type MergedTree, mergeTrees } from '../commits.ts';
import { DIFF_TREE, git, gitList, tryGit } from '../git.ts';
import { isStartsAddress } from '../stack-start.ts';
import { readBranches, readRef, readStashes } from './git-dir.ts';
import { fetchOut, withOwnObjects } from './objects.ts';
import { isAmong, preparationOf, recordPreparation } from './preparation.ts';

/** Work that a task's repository holds beside its branch: a stash, or another branch. */
export interface Parked {
  /** As git would be given it. */
  name: string;
  commit: string;
  stash: boolean;
}

/** What is parked in a folder that is at `head`, apart from what the owner has a copy of. */
export async function parkedIn(root: string, folder: string, head: string): Promise<Parked[]> {
  const { commits: saved = [], branches: done = {} } = (await preparationOf(folder))?.leftOut ?? {};
  const found = (await readStashes(folder)).map((commit, index) => ({ name: `stash@{${index}}`, commit, stash: true }));
  for (const [name, commit] of await readBranches(folder)) {
    if ([head, done[name], await readRef(folder, `refs/remotes/origin/${name}`)].includes(commit)) continue;
    const args = [
      'rev-list',
      '--max-count=1',
      '--no-commit-header',
      '--format=%ce',
      commit,
      `^${head}`,
      '--not',
      '--remotes',
      '--',
    ];
    const newest = await git(root, args, { env: await withOwnObjects(root, folder) });
    // A stack's start is nobody's work. A kill can leave the folder's base branch there.
    if (newest !== '' && !isStartsAddress(newest)) found.push({ name, commit, stash: false });
  }
  return found.filter(({ commit }) => !saved.includes(commit));
}

/** Notes that a branch is not parked work for as long as it stays where it is, even once the task's history is rewritten. */
export async function noteTaken(folder: string, name: string, commit: string): Promise<void> {
  const preparation = await preparationOf(folder);
  const branches = { ...preparation?.leftOut?.branches, [name]: commit };
  if (preparation) await recordPreparation(folder, { ...preparation, leftOut: { ...preparation.leftOut, branches } });
}

export interface Examined extends Parked {
  /** The address of whoever parked it, and when. */
  by: string;
  at: number;
  /** The files whose parked edits `head` lacks. Where it has its own version of the same lines, that has replaced them. */
  missing: string[];
  /** Pairs of trees, between which lies all that is parked. */
  spans: Array<[string, string]>;
}

export async function examine(root: string, folder: string, parked: Parked, head: string): Promise<Examined> {
  const { commit, stash } = parked;
  await fetchOut(root, folder, [commit]);
  const [by = '', seconds, first = '', , untracked] = (
    await git(root, ['log', '--no-walk', '--format=<%ce> %ct %P', commit, '--'])
  ).split(' ');
  const nothing = await git(root, ['hash-object', '-t', 'tree', '/dev/null']);
  const fork = (await tryGit(root, ['merge-base', commit, head])).stdout.trim();
  const from = stash ? first : fork || nothing;
  const spans: Examined['spans'] = [[from, commit]];

  const { tree, conflicts }: MergedTree =
    fork === '' ? { tree: commit, conflicts: [] } : await mergeTrees(root, head, commit);
  const wouldChange = new Set(await changedPaths(root, head, tree));
  const missing = (await changedPaths(root, from, commit)).filter(
    (path) => wouldChange.has(path) && !conflicts.includes(path),
  );
  if (stash && untracked !== undefined) {
    spans.push([nothing, untracked]);
    missing.push(...(await gitList(root, [...DIFF_TREE, '--name-only', '--diff-filter=A', '-z', head, untracked])));
  }
  const prepared = (await preparationOf(folder))?.untracked ?? [];
  return {
    ...parked,
    by: by.slice(1, -1),
    at: Number(seconds) * 1000,
    spans,
    missing: missing.filter((path) => !isAmong(path, prepared)),
  };
}

/** Writes parked work as patches, `<stem>-1.patch` and so on. `secret` names paths that stay out of them. */
export async function savePatches(root: string, { spans }: Examined, stem: string, secret: string[]): Promise<void> {
  const paths = ['.', ...secret.map((path) => `:(exclude,literal)${path}`)];
  for (const [index, span] of spans.entries()) {
    const args = [...DIFF_TREE, '--patch', '--binary', `--output=${stem}-${index + 1}.patch`, ...span, '--', ...paths];
    await git(root, args, { env: { GIT_LITERAL_PATHSPECS: '0' } });
  }
}
