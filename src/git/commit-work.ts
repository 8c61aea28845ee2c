import { someOf } from '../model/text.ts';
import { committing, contains, resolveRef } from './commits.ts';
import { movingTo } from './cut-short.ts';
import { git, gitList } from './git.ts';
import { dirtyPaths, preparationOf, isUnmerged } from './worktree-status.ts';
import type { Worktree } from './worktree.ts';

/**
 * Commits what an agent left, on the task's branch and on top of `since`, and returns the head.
 * History that the agent rewrote, or that holds a copied file such as .env, becomes one new commit.
 */
export async function commitWork({ branch, worktree }: Worktree, since: string, message: string): Promise<string> {
  const dirty = await dirtyPaths(worktree);
  const unmerged = dirty.filter(isUnmerged).map(({ path }) => path);
  if (unmerged.length > 0) throw new Error(`the agent left unmerged paths: ${someOf(unmerged)}`);
  await returnToBranch(worktree, branch);

  const own = (await preparationOf(worktree))?.untracked ?? [];
  const leaked =
    own.length > 0 &&
    (await git(worktree, [
      'log',
      '--full-history',
      '--diff-filter=A',
      '--format=%H',
      `${since}..HEAD`,
      '--',
      ...own,
    ])) !== '';
  if (leaked || !(await contains(worktree, 'HEAD', since))) await git(worktree, ['reset', '--soft', since]);
  const unstaged = dirty.filter(({ code }) => code[1] !== ' ');
  await withPaths(
    worktree,
    ['add', '--all', '--force'],
    unstaged.map(({ path }) => path),
  );
  if (own.length > 0) {
    const added = await gitList(worktree, [
      'diff',
      '--cached',
      '--name-only',
      '--no-renames',
      '--diff-filter=A',
      '-z',
      '--',
      ...own,
    ]);
    await withPaths(worktree, ['rm', '--cached', '--force', '--quiet'], added);
  }

  const staged = await gitList(worktree, ['diff', '--cached', '--name-only', '-z']);
  if (staged.length > 0 || (await resolveRef(worktree, 'MERGE_HEAD'))) {
    const args = ['commit', '--quiet', '--no-verify', '--no-gpg-sign', '--cleanup=whitespace', '--file=-'];
    await git(worktree, args, { ...(await committing(worktree)), input: message.replaceAll('\0', '') });
  }
  return git(worktree, ['rev-parse', 'HEAD']);
}

/** Moves the branch and its files forward to a commit that was made away from the worktree. */
export async function fastForward({ branch, worktree }: Worktree, sha: string): Promise<void> {
  await returnToBranch(worktree, branch);
  await movingTo(worktree, sha, () => git(worktree, ['merge', '--ff-only', '--no-autostash', '--quiet', sha]));
}

/** Runs a git command on any number of paths. */
export async function withPaths(dir: string, args: string[], paths: string[]): Promise<void> {
  if (paths.length > 0)
    await git(dir, [...args, '--pathspec-from-file=-', '--pathspec-file-nul'], { input: paths.join('\0') });
}

/** Agents like to make a branch of their own. Its commits are taken over if they build on the task's. */
async function returnToBranch(worktree: string, branch: string): Promise<void> {
  const ref = `refs/heads/${branch}`;
  if ((await git(worktree, ['branch', '--show-current'])) === branch) return;
  const tip = await resolveRef(worktree, ref);
  if (tip !== undefined && !(await contains(worktree, 'HEAD', tip)))
    throw new Error(`${worktree} was switched away from ${branch}`);
  await git(worktree, ['update-ref', ref, 'HEAD']);
  await git(worktree, ['symbolic-ref', 'HEAD', ref]);
}
