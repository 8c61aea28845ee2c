import { lstat } from 'node:fs/promises';
import { join } from 'node:path';
import { changedPaths, commitTree, mergeBase, type MergedTree } from '../../git/commits.ts';
import { git } from '../../git/git.ts';
import { patchDifferences, type Span } from '../../git/own-patch.ts';
import { readBlob, treeWith } from '../../git/tree-files.ts';
import { uniteFile, withUnionAttribute } from '../../git/merge/union.ts';
import { matcher } from '../../model/path-kinds.ts';
import { describeFlag } from '../../model/screen.ts';
import { unlessMissing } from '../../os/files.ts';
import type { JobContext } from '../context.ts';
import { screenCommit } from '../screen/screen-commit.ts';
import { scratchAt } from './checkouts.ts';
import { copyListed } from './copy-listed.ts';
import { followsFrom, type LockFile, lockFileAt, regenerate } from './lock-files.ts';
import { mergeAroundMarks, tasksAt } from './marks.ts';

export interface Merged extends MergedTree {
  /** These conflicted too. The tree has their incoming version, from which they are to be regenerated. */
  locks: LockFile[];
}

/** Merges two commits, and settles the conflicts in the files that every task touches. */
export async function mergeAroundBusyFiles(context: JobContext, head: string, onto: string): Promise<Merged> {
  const { root, spec, log } = context;
  const { tree, conflicts, sides } = await mergeAroundMarks(context, head, onto);
  if (conflicts.length === 0) return { tree, conflicts, locks: [] };

  const listed = matcher(spec.config.merge.union);
  const attributed = await withUnionAttribute(root, conflicts);
  // Two versions of a task's line would be two tasks.
  const roadmap = attributed.length === 0 ? [] : (await tasksAt(context, onto)).map(({ file }) => file);
  const settled = new Map<string, Uint8Array>();
  const locks: LockFile[] = [];
  for (const [path, versions] of sides) {
    const lock = lockFileAt(path, spec.config);
    if (lock && versions.ours !== undefined && versions.theirs !== undefined) {
      locks.push({ ...lock, sides: versions });
      settled.set(path, await readBlob(root, versions.theirs));
    } else if (listed(path) || attributed.includes(path)) {
      const usual = attributed.includes(path) && !roadmap.includes(path) ? 'both' : 'conflict';
      // In a stack, the older version of a line is one that a prerequisite has dropped.
      const united = await uniteFile(root, versions, spec.job.start === undefined ? usual : 'theirs');
      if (!united) continue;
      settled.set(path, united);
      log.heading(`${path} keeps the lines of both sides`);
    }
  }
  return {
    tree: settled.size === 0 ? tree : await treeWith(root, tree, settled),
    conflicts: conflicts.filter((path) => !settled.has(path)),
    locks,
  };
}

/** The merged tree with its lock files made anew, unless that takes a rebaser. */
export async function withLocksRegenerated(
  context: JobContext,
  { tree, conflicts, locks }: Merged,
  [head, onto]: [string, string],
): Promise<string | undefined> {
  const { root, log } = context;
  if (conflicts.length > 0) return undefined;
  if (locks.length === 0) return tree;
  const changed = await changedPaths(root, await mergeBase(root, head, onto), head);
  if (!locks.every((lock) => followsFrom(lock, changed))) return undefined;

  const before = await commitTree(root, tree, [head, onto], 'Before regenerating');
  const scratch = await scratchAt(context, before);
  await copyListed(context, scratch, []);
  const made = new Map<string, Uint8Array>();
  for (const lock of locks) {
    const fault = await regenerate(context, scratch, lock);
    if (fault !== undefined) log.heading(fault);
    const file = join(scratch, lock.path);
    if (fault !== undefined || !(await unlessMissing(lstat(file)))?.isFile()) return undefined;
    // As `git add` would store it: the checkout may have other line ends.
    const blob = await git(root, ['hash-object', '-w', `--path=${lock.path}`, '--', file]);
    made.set(lock.path, await readBlob(root, blob));
  }
  const regenerated = await treeWith(root, tree, made);
  // Updates and candidates are pushed beside their verify, and a tool may have written a registry's token in here.
  const flags = await screenCommit(context, await commitTree(root, regenerated, [before], 'Regenerated'), before);
  for (const flag of flags) log.heading(describeFlag(flag));
  return flags.length === 0 ? regenerated : undefined;
}

/** The files in which a change's own patch is not the same after a move, marks, changelogs and lock files aside. */
export async function alteredFiles(context: JobContext, before: Span, after: Span): Promise<string[]> {
  const differing = await patchDifferences(context.root, before, after, join(context.folder.path, 'patches'));
  return withoutBusyFiles(context, differing, after.to);
}

/** Leaves out the files that every task touches, and that the orchestrator merges by rules of its own. */
export async function withoutBusyFiles(context: JobContext, paths: string[], commit: string): Promise<string[]> {
  const { root, spec } = context;
  const listed = matcher(spec.config.merge.union);
  const left = paths.filter((path) => !listed(path) && !lockFileAt(path, spec.config));
  if (left.length === 0) return [];
  const roadmap = (await tasksAt(context, commit)).map(({ file }) => file);
  const united = await withUnionAttribute(root, left);
  return left.filter((path) => !roadmap.includes(path) && !united.includes(path));
}
