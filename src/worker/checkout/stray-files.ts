import { cp, lstat } from 'node:fs/promises';
import { join } from 'node:path';
import { withPaths } from '../../git/commit-work.ts';
import { resolveRef } from '../../git/commits.ts';
import { git } from '../../git/git.ts';
import { dirtyPaths, preparationOf, ignoredPaths } from '../../git/worktree-status.ts';
import { someOf } from '../../model/text.ts';
import { removeTree, unlessMissing } from '../../os/files.ts';
import type { JobContext } from '../context.ts';

/** What installers and builds make. It is dear to make again, and nobody writes source there. */
const BUILD_OUTPUT =
  /(^|\/)(node_modules|target|(cmake-)?build[\w-]*|_build|dist|out|obj|deps|vendor|\.?venv|__pycache__|[^/]+\.egg-info|\.(next|gradle|tox|yarn|\w*cache))(\/|$)|\.(o|obj|pyc|class|tsbuildinfo)$/;

/** What a command left behind is no part of the change. */
export async function clearStrayFiles(context: JobContext, cwd: string): Promise<void> {
  const strayFiles = await dirtyPaths(cwd);
  await setAside(
    context,
    cwd,
    strayFiles.map(({ path }) => path),
  );
  const tracked = strayFiles.filter(({ code }) => code !== '??').map(({ path }) => path);
  await withPaths(cwd, ['restore', '--source=HEAD', '--staged', '--worktree'], tracked);
}

/** An agent's file that git ignores would let the checks pass here, and be missing once the change has merged. */
export async function clearIgnored(context: JobContext, cwd: string): Promise<void> {
  const { untracked = [], ignored = [] } = (await preparationOf(cwd)) ?? {};
  const known = new Set([...untracked, ...ignored]);
  await setAside(
    context,
    cwd,
    (await ignoredPaths(cwd)).filter((path) => !known.has(path) && !BUILD_OUTPUT.test(path)),
  );
}

/** Gives up a merge that a rebaser left unfinished, once the conflict has been resolved some other way. */
export async function closeOpenMerge(context: JobContext, cwd: string): Promise<void> {
  if (!(await resolveRef(cwd, 'MERGE_HEAD'))) return;
  await setAside(
    context,
    cwd,
    (await dirtyPaths(cwd)).map(({ path }) => path),
  );
  await git(cwd, ['reset', '--hard', '--quiet']);
}

/** Moves files to the job's artifacts, so that nothing is lost. */
async function setAside({ folder, log }: JobContext, cwd: string, paths: string[]): Promise<void> {
  const kept = join(folder.artifacts, 'left-behind');
  for (const path of paths) {
    const found = await unlessMissing(lstat(join(cwd, path)));
    // A socket or a pipe has no content to keep.
    if (found && !found.isSocket() && !found.isFIFO())
      await cp(join(cwd, path), join(kept, path), { recursive: true, verbatimSymlinks: true });
    await removeTree(join(cwd, path));
  }
  if (paths.length > 0) log.heading(`moved ${someOf(paths)} to ${kept}`);
}
