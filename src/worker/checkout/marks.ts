import { isDeepStrictEqual } from 'node:util';
import { entriesOf } from '../../config/sources.ts';
import { commitTree, mergeBase, mergeTrees } from '../../git/commits.ts';
import { treeWith } from '../../git/tree-files.ts';
import { InputError } from '../../model/errors.ts';
import { type Files, type Task, withKnownMark } from '../../model/task.ts';
import { roadmapEquals, roadmapFilesAt } from '../../store/roadmap-files.ts';
import { assignmentOf, type JobContext } from '../context.ts';
import { ownCommit } from './own-commit.ts';

// The readers are imported where they are needed. Most jobs meet no edit but the task's own mark, and never load them.

/** The roadmap's files in a commit. */
export function roadmapAt({ root, spec }: JobContext, commit: string): Promise<Files> {
  return roadmapFilesAt(root, commit, entriesOf(spec.config.roadmap, 'path'));
}

/** Whether the task's own mark is all that the roadmap has gained from `base` to `head`. */
export async function onlyMarked(context: JobContext, base: string, head: string): Promise<boolean> {
  const marked = withKnownMark(await roadmapAt(context, base), assignmentOf(context).task);
  const roadmap = entriesOf(context.spec.config.roadmap, 'path');
  return marked !== undefined && roadmapEquals(context.root, head, roadmap, marked);
}

/** The tasks that a commit's roadmap has. None, if the change has broken it: verify reports that. */
export async function tasksAt(context: JobContext, commit: string): Promise<Task[]> {
  const roadmap = entriesOf(context.spec.config.roadmap, 'path');
  const { readRoadmap } = await import('../../roadmap/index.ts');
  return unlessUnreadable([], async () => (await readRoadmap(roadmap, await roadmapAt(context, commit))).tasks);
}

/** The files of a commit that have tasks in them. */
export async function taskFilesAt(context: JobContext, commit: string): Promise<Files> {
  const paths = new Set((await tasksAt(context, commit)).map(({ file }) => file));
  const files = await roadmapAt(context, commit);
  return new Map([...files].filter(([path]) => paths.has(path)));
}

/** `commit`, or a commit on top of it in which the task is marked done, or the task that it reverts is open again. */
export async function withMark(context: JobContext, commit: string): Promise<string> {
  const { task, reverts } = assignmentOf(context);
  const marks = await (reverts ? reopening(context, commit, reverts) : ownMark(context, commit));
  const message = reverts ? `Reopen ${reverts.task}` : `Mark ${task.id} done`;
  if (marks.size === 0) return commit;
  return ownCommit(context, await treeWith(context.root, commit, marks), [commit], message, `chore: ${message}`);
}

/** The tree of `commit` with the follow-up that the change adds to the roadmap, if code alone can write that. */
export async function treeWithAddition(context: JobContext, commit: string): Promise<string | undefined> {
  const adds = context.spec.assignment?.adds;
  if (!adds) return undefined;
  const { withTaskAdded } = await import('../../roadmap/edits/add-task.ts');
  const edited = await withTaskAdded(
    entriesOf(context.spec.config.roadmap, 'path'),
    await roadmapAt(context, commit),
    adds,
  );
  return edited && treeWith(context.root, commit, edited);
}

/**
 * Merges two commits. Marks on neighbouring lines conflict in git, so on a conflict both sides and their ancestor are
 * given the same marks and merged again: the marks are then no change at all, and what still conflicts is real.
 */
export async function mergeAroundMarks(context: JobContext, head: string, onto: string): ReturnType<typeof mergeTrees> {
  const { root } = context;
  const plain = await mergeTrees(root, head, onto);
  if (plain.conflicts.length === 0) return plain;

  // Two accepted follow-ups go to the same place, so the later one is written afresh.
  const afresh = await treeWithAddition(context, onto);
  if (afresh !== undefined) return { ...plain, tree: afresh, conflicts: [] };

  const fork = await mergeBase(root, head, onto);
  const { task } = assignmentOf(context);
  // The usual conflict: the task's mark is next to one that has merged since.
  if (isDeepStrictEqual(plain.conflicts, [task.file]) && (await onlyMarked(context, fork, head))) {
    const file = withKnownMark(await roadmapAt(context, onto), task)?.get(task.file);
    if (file)
      return { tree: await treeWith(root, plain.tree, new Map([[task.file, file]])), conflicts: [], sides: new Map() };
  }

  const done = (await tasksAt(context, onto)).filter(({ status }) => status === 'done').map(({ id }) => id);
  const marked = async (commit: string, parents: string[]): Promise<string> => {
    const marks = await marksFor(context, commit, [...done, task.id]);
    return commitTree(root, await treeWith(root, commit, marks), parents, 'With all marks');
  };
  const ancestor = await marked(fork, []);
  return mergeTrees(root, await marked(head, [ancestor]), await marked(onto, [ancestor]));
}

/** The files that change when the task is marked done in `commit`. */
async function ownMark(context: JobContext, commit: string): Promise<Files> {
  const { task } = assignmentOf(context);
  const { base } = context.spec.job;
  if (task.file === '' || (await onlyMarked(context, base, commit))) return new Map();
  const files = await roadmapAt(context, commit);
  const file = isDeepStrictEqual(files, await roadmapAt(context, base)) && withKnownMark(files, task)?.get(task.file);
  return file ? new Map([[task.file, file]]) : marksFor(context, commit, [task.id]);
}

async function marksFor(context: JobContext, commit: string, ids: string[]): Promise<Files> {
  const { markDone } = await import('../../roadmap/index.ts');
  const roadmap = entriesOf(context.spec.config.roadmap, 'path');
  return unlessUnreadable<Files>(new Map(), async () => markDone(roadmap, await roadmapAt(context, commit), ids));
}

async function reopening(context: JobContext, at: string, merged: { task: string; commit: string }): Promise<Files> {
  const { markOpen } = await import('../../roadmap/index.ts');
  const roadmap = entriesOf(context.spec.config.roadmap, 'path');
  return unlessUnreadable<Files>(new Map(), async () =>
    markOpen(roadmap, await roadmapAt(context, at), await roadmapAt(context, `${merged.commit}^`), merged.task),
  );
}

async function unlessUnreadable<T>(otherwise: T, read: () => Promise<T>): Promise<T> {
  try {
    return await read();
  } catch (error) {
    if (error instanceof InputError) return otherwise;
    throw error;
  }
}
