import { join } from 'node:path';
import { entriesOf } from '../../config/sources.ts';
import { tryGit } from '../../git/git.ts';
import { listFiles } from '../../git/tree-files.ts';
import type { Diff } from '../../model/job.ts';
import { isDocument, isTestFile } from '../../model/path-kinds.ts';
import { someOf } from '../../model/text.ts';
import { tampering } from '../../roadmap/index.ts';
import { roadmapFilesAt } from '../../store/roadmap-files.ts';
import { baseUnder, workBetween } from '../agent/edit.ts';
import { tasksAt } from '../checkout/marks.ts';
import { assignmentOf, type JobContext } from '../context.ts';
import { type FilePatch, patchBetween } from './patch.ts';

/** The facts about a change that its gates are decided from, and what it does that no change may. */
export async function inspect(context: JobContext, sha: string): Promise<{ diff: Diff; faults: string[] }> {
  const { root, spec } = context;
  const { task, mayBeEmpty } = assignmentOf(context);
  const roadmap = entriesOf(spec.config.roadmap, 'path');
  const base = await baseUnder(context, sha);
  const files = await workBetween(context, base, sha);
  const patch = await patchBetween(root, base, sha, join(context.folder.path, 'patch'));
  const code = patch.filter(({ path }) => !isDocument(path));
  const emptied = await emptyAt(
    root,
    sha,
    code.filter((file) => file.removed && isTestFile(file.path)).map(({ path }) => path),
  );
  const unresolved = patch.filter(({ conflictMarkers }) => conflictMarkers).map(({ path }) => path);

  const gitlinks = patch.filter(({ gitlink }) => gitlink).map(({ path }) => path);
  const nested = await notSubmodules(root, sha, gitlinks);

  const before = await roadmapFilesAt(root, base, roadmap);
  const faults = [
    ...(before.size === 0 ? [] : await tampering(roadmap, before, await roadmapFilesAt(root, sha, roadmap), task.id)),
    ...(files.length === 0 && !mayBeEmpty ? ['The change does nothing beyond the roadmap.'] : []),
    ...nested.map(
      (path) =>
        `${path} is a git repository of its own, so its files are not in the change. Remove ${path}/.git, and run git rm --cached on the folder.`,
    ),
    ...(unresolved.length > 0 ? [`Conflict markers are left in ${someOf(unresolved)}.`] : []),
  ];
  const diff: Diff = {
    base,
    files,
    deletedTests: code.filter((file) => losesTests(file, emptied)).map(({ from }) => from),
    skips: code.filter(({ skipsAdded }) => skipsAdded > 0).map(({ path }) => path),
    submodules: gitlinks,
    // A task that the branch's own roadmap does not have yet is marked by the update that brings it in.
    marked:
      task.file === '' || (await tasksAt(context, sha)).some(({ id, status }) => id === task.id && status === 'done'),
  };
  return { diff, faults };
}

function losesTests({ from, path, deleted }: FilePatch, emptied: string[]): boolean {
  // Renaming a test to a name that no runner looks for deletes it just as well.
  const hidden =
    from !== path &&
    (!isTestFile(path) || (from.split('.').at(-1) !== path.split('.').at(-1) && !/\.[cm]?[jt]sx?$/.test(path)));
  return isTestFile(from) && (deleted || hidden || emptied.includes(path));
}

async function notSubmodules(root: string, sha: string, paths: string[]): Promise<string[]> {
  if (paths.length === 0) return [];
  const { stdout } = await tryGit(root, ['cat-file', 'blob', `${sha}:.gitmodules`]);
  const listed = [...stdout.matchAll(/^\s*path\s*=\s*"?(.*?)"?\s*$/gm)].map(([, path]) => path);
  return paths.filter((path) => !listed.includes(path));
}

async function emptyAt(root: string, sha: string, paths: string[]): Promise<string[]> {
  const entries = paths.length === 0 ? [] : await listFiles(root, sha, paths.length > 200 ? ['.'] : paths);
  return entries.filter(({ size }) => size <= 2).map(({ path }) => path);
}
