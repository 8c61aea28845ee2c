import { lstat, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { readIfPresent, unlessMissing } from '../os/files.ts';
import { changedPaths, resolveRef } from './commits.ts';
import { git, tryGit } from './git.ts';
import { dirtyPaths, gitDirOf } from './worktree-status.ts';

/**
 * Runs a git command that moves a worktree's files to `sha`. One that is killed leaves some of them moved, which git
 * then takes for edits. So the target is noted first, and the next move puts back what the last one left half done.
 */
export async function movingTo(worktree: string, sha: string, move: () => Promise<unknown>): Promise<void> {
  const note = join(await gitDirOf(worktree), 'orchestrator-moving-to');
  const unfinished = await readIfPresent(note);
  if (unfinished && (await resolveRef(worktree, unfinished))) await putBack(worktree, unfinished);
  await writeFile(note, sha);
  await move();
  await rm(note);
}

async function putBack(worktree: string, target: string): Promise<void> {
  const moving = new Set(await changedPaths(worktree, 'HEAD', target));
  for (const { path, code } of await dirtyPaths(worktree)) {
    if (!moving.has(path) || !(await holdsNoEdit(worktree, path, target))) continue;
    if (code === '??') await rm(join(worktree, path), { force: true });
    else await git(worktree, ['restore', '--source=HEAD', '--staged', '--worktree', '--', path]);
  }
}

/** git deletes a file, creates it empty and then fills it. Anything else in it is somebody's work. */
async function holdsNoEdit(worktree: string, path: string, target: string): Promise<boolean> {
  if (!(await unlessMissing(lstat(join(worktree, path))))?.size) return true;
  const [has, wanted] = await Promise.all([
    tryGit(worktree, ['hash-object', '--', path]),
    tryGit(worktree, ['rev-parse', '--quiet', '--verify', `${target}:${path}`]),
  ]);
  return has.code === 0 && has.stdout === wanted.stdout;
}
