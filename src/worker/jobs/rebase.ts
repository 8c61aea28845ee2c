import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { contains } from '../../git/commits.ts';
import { git } from '../../git/git.ts';
import type { Dropped } from '../../git/merge/dropped-lines.ts';
import { mergeUnderWay, openMerge } from '../../git/merge/open-merge.ts';
import { editsIn, stage } from '../../git/own/files.ts';
import { listFiles } from '../../git/tree-files.ts';
import { showCommand } from '../../model/command.ts';
import type { Outcome, Work } from '../../model/job.ts';
import { fenced, short, someOf } from '../../model/text/text.ts';
import { readyWorktree } from '../checkout/checkouts.ts';
import { assignmentOf, failure, type JobContext } from '../context.ts';
import { askToEdit, commitEdit, markEdit } from '../agent/edit.ts';
import { showIncoming } from '../agent/incoming.ts';
import { mergeAroundBusyFiles } from '../checkout/busy-files.ts';
import { type LockFile, regenerate } from '../checkout/lock-files.ts';
import { undoneLines } from '../checkout/undone-lines.ts';
import { update } from './update.ts';

const LOCKS =
  'These have been set to their incoming version. Never edit them by hand. Resolve the manifests, and run the command beside each; the orchestrator runs it again after you. If this task upgraded a package in the lock file alone, upgrade it again with the same tool.';

const DROPPED =
  'Your resolution has been committed, and it undoes these incoming lines, which were in no conflict. That happens when one side of a file is kept whole. A line with `-` is gone, and one with `+` had been removed and is back. They have shipped: restore them, and do nothing else. If the task does call for undoing one, leave it and say why. The owner then decides.';
const REVIVED =
  'Your resolution has been committed, and it keeps these lines of another task. This change was built on that task, which has since been cancelled, revised or set aside, so they must stay out. Remove them, keep what this task itself wrote, and do nothing else. If the task cannot do without one, leave it and say why. The owner then decides.';
const LINES_TOLD = 200;

/** Has an agent resolve a real conflict. It is a merge all the same, so no branch is ever force-pushed. */
export async function rebase(context: JobContext, work: Extract<Work, { kind: 'fix' }>): Promise<Outcome> {
  const { root } = context;
  const { worktree } = assignmentOf(context);
  await readyWorktree(context, work.sha);
  // An attempt that was interrupted has left its merge open, and that one is finished first.
  const resumed = await mergeUnderWay(worktree);
  const onto = resumed ?? work.failure.onto ?? context.spec.job.base;
  const head = resumed ? work.sha : await commitEdit(context, 'Keep uncommitted work');
  const { tree, conflicts, locks } = await mergeAroundBusyFiles(context, head, onto);
  if (!resumed) {
    if (conflicts.length + locks.length === 0)
      return update(context, { sha: head, onto, foreign: onto !== context.spec.job.base });
    await openMerge(root, worktree, { head, onto, merged: { tree, conflicts } });
  }

  const summary = await askToEdit(context, head, {
    'The conflict': `A merge of ${onto} is open in your worktree. These files conflict:\n\n${fenced([...conflicts, ...locks.map(({ path }) => path)].join('\n'))}`,
    'Lock files':
      locks.length > 0
        ? `${LOCKS}\n\n${fenced(locks.map(({ path, command }) => `${path}: ${showCommand(command)}`).join('\n'))}`
        : undefined,
    'What is coming in': await showIncoming(context, head, onto),
  });
  const unresolved = await withMarkers(worktree, conflicts);
  if (unresolved.length > 0) throw failure(`the rebaser left conflict markers in ${someOf(unresolved)}`);
  await regenerateLocks(context, locks, onto);
  await stage(
    root,
    worktree,
    (await editsIn(root, worktree)).filter(({ kind }) => kind === 'unmerged'),
  );
  const merged = await commitEdit(context, `Merge ${short(onto)} into ${assignmentOf(context).branch}`);
  if (!(await contains(root, merged, onto))) throw failure('the rebaser gave up the merge instead of resolving it');
  const { dropped, revived } = await undoneLines(context, { ours: head, theirs: onto, resolved: merged });
  if (dropped.length + revived.length === 0) return markEdit(context, merged, summary);

  const answer = await askToEdit(context, merged, {
    'What the resolution has dropped': showUndone(DROPPED, dropped, onto),
    'What the resolution has brought back': showUndone(REVIVED, revived, onto),
  });
  return markEdit(
    context,
    await commitEdit(context, 'Restore what the merge dropped'),
    `${summary}\n\n${answer}`.trim(),
  );
}

function showUndone(words: string, undone: Dropped[], onto: string): string | undefined {
  if (undone.length === 0) return undefined;
  const lines = undone.flatMap(({ path, lines: own }) => [`${path}:`, ...own]);
  return `${words}\n\n${fenced(lines.slice(0, LINES_TOLD).join('\n'))}\n\n\`git diff ${onto} HEAD\` shows all of it.`;
}

/** A command that fails here is no matter if the rebaser has found another way to run the tool. */
async function regenerateLocks(context: JobContext, locks: LockFile[], onto: string): Promise<void> {
  const { root } = context;
  const { worktree } = assignmentOf(context);
  for (const lock of locks) {
    const fault = await regenerate(context, worktree, lock);
    if (fault === undefined) continue;
    const now = await git(root, ['hash-object', `--path=${lock.path}`, '--', join(worktree, lock.path)]);
    const [incoming] = await listFiles(root, onto, [lock.path]);
    if (now === incoming?.blob) throw failure(fault);
  }
}

async function withMarkers(worktree: string, paths: string[]): Promise<string[]> {
  const texts = await Promise.all(paths.map((path) => readFile(join(worktree, path), 'latin1').catch(() => '')));
  return paths.filter((_, index) => /^(<{7} HEAD|[<>]{7} [0-9a-f]{40})/m.test(texts[index] ?? ''));
}
