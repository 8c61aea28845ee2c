import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { contains } from '../../git/commits.ts';
import { git } from '../../git/git.ts';
import { mergeUnderWay, openMerge } from '../../git/open-merge.ts';
import { editsIn, stage } from '../../git/own/files.ts';
import type { Outcome, Work } from '../../model/job.ts';
import { fenced, short, someOf } from '../../model/text.ts';
import { readyWorktree } from '../checkout/checkouts.ts';
import { assignmentOf, failure, type JobContext } from '../context.ts';
import { askToEdit, commitEdit, markEdit } from '../agent/edit.ts';
import { mergeAroundMarks } from '../checkout/marks.ts';
import { update } from './update.ts';

/** Has an agent resolve a real conflict. It is a merge all the same, so no branch is ever force-pushed. */
export async function rebase(context: JobContext, work: Extract<Work, { kind: 'fix' }>): Promise<Outcome> {
  const { root } = context;
  const { worktree } = assignmentOf(context);
  await readyWorktree(context, work.sha);
  // An attempt that was interrupted has left its merge open, and that one is finished first.
  const resumed = await mergeUnderWay(worktree);
  const onto = resumed ?? work.failure.onto ?? context.spec.job.base;
  const head = resumed ? work.sha : await commitEdit(context, 'Keep uncommitted work');
  const { tree, conflicts } = await mergeAroundMarks(context, head, onto);
  if (!resumed) {
    if (conflicts.length === 0) return update(context, { sha: head, onto, foreign: onto !== context.spec.job.base });
    await openMerge(root, worktree, { head, onto, merged: { tree, conflicts } });
  }

  const incoming = await git(root, [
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
  await stage(
    root,
    worktree,
    (await editsIn(root, worktree)).filter(({ kind }) => kind === 'unmerged'),
  );
  const merged = await commitEdit(context, `Merge ${short(onto)} into ${assignmentOf(context).branch}`);
  if (!(await contains(root, merged, onto))) throw failure('the rebaser gave up the merge instead of resolving it');
  return markEdit(context, merged, summary);
}

async function withMarkers(worktree: string, paths: string[]): Promise<string[]> {
  const texts = await Promise.all(paths.map((path) => readFile(join(worktree, path), 'latin1').catch(() => '')));
  return paths.filter((_, index) => /^(<{7} HEAD|[<>]{7} [0-9a-f]{40})/m.test(texts[index] ?? ''));
}
