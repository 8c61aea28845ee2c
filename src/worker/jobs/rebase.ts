import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { withPaths } from '../../git/commit-work.ts';
import { committing, contains, resolveRef } from '../../git/commits.ts';
import { git, gitFailure, tryGit } from '../../git/git.ts';
import { dirtyPaths, isUnmerged } from '../../git/worktree-status.ts';
import type { Outcome, Work } from '../../model/job.ts';
import { fenced, short, someOf } from '../../model/text.ts';
import { readyWorktree } from '../checkout/checkouts.ts';
import { assignmentOf, failure, type JobContext } from '../context.ts';
import { askToEdit, commitEdit, markEdit } from '../agent/edit.ts';
import { mergeAroundMarks } from '../checkout/marks.ts';
import { update } from './update.ts';

/** Has an agent resolve a real conflict. It is a merge all the same, so no branch is ever force-pushed. */
export async function rebase(context: JobContext, work: Extract<Work, { kind: 'fix' }>): Promise<Outcome> {
  const worktree = await readyWorktree(context, work.sha);
  // An attempt that was interrupted has left its merge open, and that one is finished first.
  const resumed = await resolveRef(worktree, 'MERGE_HEAD');
  const onto = resumed ?? work.failure.onto ?? context.spec.job.base;
  const head = resumed ? work.sha : await commitEdit(context, work.sha, 'Keep uncommitted work');
  const { tree, conflicts } = await mergeAroundMarks(context, head, onto);
  if (!resumed) {
    if (conflicts.length === 0) return update(context, { sha: head, onto, foreign: onto !== context.spec.job.base });
    await openMerge(worktree, onto, tree, conflicts);
  }

  const incoming = await git(worktree, [
    'log',
    '--no-merges',
    '--max-count=30',
    '--format=%h %s',
    `${head}..${onto}`,
    '--',
  ]);
  const summary = await askToEdit(context, head, {
    'The conflict': `A merge of ${onto} is open in your worktree. These files conflict:\n\n${fenced(conflicts.join('\n'))}`,
    'The commits that are coming in': fenced(incoming),
  });
  const unresolved = await withMarkers(worktree, conflicts);
  if (unresolved.length > 0) throw failure(`the rebaser left conflict markers in ${someOf(unresolved)}`);
  await withPaths(worktree, ['add', '--all', '--force'], await unmerged(worktree));
  const merged = await commitEdit(context, head, `Merge ${short(onto)} into ${assignmentOf(context).branch}`);
  if (!(await contains(worktree, merged, onto))) throw failure('the rebaser gave up the merge instead of resolving it');
  return markEdit(context, merged, summary);
}

/** Starts the merge, and settles the conflicts that are only marks from `tree`. */
async function openMerge(worktree: string, onto: string, tree: string, real: string[]): Promise<void> {
  const args = ['merge', '--no-commit', '--no-ff', '--no-autostash', onto];
  const result = await tryGit(worktree, args, await committing(worktree));
  if (!(await resolveRef(worktree, 'MERGE_HEAD'))) throw gitFailure(args, result);
  const marks = (await unmerged(worktree)).filter((path) => !real.includes(path));
  await withPaths(worktree, ['checkout', '--quiet', tree], marks);
}

async function unmerged(worktree: string): Promise<string[]> {
  return (await dirtyPaths(worktree)).filter(isUnmerged).map(({ path }) => path);
}

async function withMarkers(worktree: string, paths: string[]): Promise<string[]> {
  const texts = await Promise.all(paths.map((path) => readFile(join(worktree, path), 'latin1').catch(() => '')));
  return paths.filter((_, index) => /^(<{7} HEAD|>{7} [0-9a-f]{40})/m.test(texts[index] ?? ''));
}
