import { existsSync } from 'node:fs';
import { lstat } from 'node:fs/promises';
import { join, sep } from 'node:path';
import { unlessMissing } from '../../os/files.ts';
import { EVERY_FILE, gitFailure, type GitOptions, type GitResult, tryGit } from '../git.ts';
import { commonDir } from './git-dir.ts';
import { withOwnObjects } from './objects.ts';

/** A file's name need not be UTF-8, so `bytes` is what names it to git and to the disk. */
export interface GitPath {
  path: string;
  bytes: Buffer;
}

/** A file that differs from the index. `hidden`: git has been told not to look at it, so it may. */
export interface Edit extends GitPath {
  kind: 'new' | 'changed' | 'unmerged' | 'hidden';
}

/**
 * Runs git on a folder's files and index as the owner's repository. So the owner's attributes, filters and LFS store
 * apply, and nothing that the folder's own config names is run. HEAD is the owner's too: name commits by their ids.
 */
export async function gitOnFiles(
  root: string,
  folder: string,
  args: string[],
  options: GitOptions = {},
): Promise<GitResult> {
  const [common, own] = [await commonDir(root), join(folder, '.git')];
  const env = {
    GIT_DIR: common,
    GIT_WORK_TREE: folder,
    GIT_INDEX_FILE: join(own, 'index'),
    ...options.env,
  };
  const result = await tryGit(folder, [...EVERY_FILE, ...args], { ...options, env });
  if (result.code !== 0) throw gitFailure(args, result);
  return result;
}

/** The files that differ from the index. Unlike `git status`, this starts no git inside a submodule. */
export async function editsIn(root: string, folder: string): Promise<Edit[]> {
  const edits = new Map<string, Edit>();
  const listing = await listFiles(root, folder, ['-v', '--cached', '--modified', '--others']);
  for (const [, tag = '', name = ''] of listing.toString('latin1').matchAll(/(?<=^|\0)([^H]) ([^\0]+)/g)) {
    const file = gitPath(name);
    // A sparse checkout's absent files have not been deleted.
    if (tag.toUpperCase() === 'S' && !(await unlessMissing(lstat(onDisk(folder, file))))) continue;
    const kind = tag === '?' ? 'new' : tag === 'M' ? 'unmerged' : tag === 'C' ? 'changed' : 'hidden';
    if (!edits.has(name)) edits.set(name, { ...file, kind });
  }
  return [...edits.values()];
}

/** The files that git does not track, or those that it ignores. A folder that holds nothing else is one entry. */
export async function untrackedIn(root: string, folder: string, which: 'new' | 'ignored'): Promise<GitPath[]> {
  const flags = ['--others', '--directory', which === 'ignored' ? '--ignored' : '--no-empty-directory'];
  const paths = gitPaths(await listFiles(root, folder, flags));
  // Git lists a folder that merely holds ignored files, and then those files too.
  return paths.filter(({ path }, index) => !(path.endsWith('/') && paths[index + 1]?.path.startsWith(path)));
}

/** The paths at which the index differs from a commit. */
export async function stagedIn(root: string, folder: string, commit: string): Promise<GitPath[]> {
  const args = ['diff-index', '--cached', '--name-only', '--no-renames', '--ignore-submodules=none', '-z', commit];
  // The commit may be one that only the folder has.
  const env = { GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(join(folder, '.git', 'objects')) };
  return gitPaths((await gitOnFiles(root, folder, args, { env })).bytes);
}

/** Enters these files in the index as they are on the disk. */
export async function stage(root: string, folder: string, edits: Edit[]): Promise<void> {
  const hidden = edits.filter(({ kind }) => kind === 'hidden');
  for (const flag of ['--no-assume-unchanged', '--no-skip-worktree']) await updateIndex(root, folder, [flag], hidden);
  // Git cannot name what was in a folder that a link has replaced. It drops all of that when it adds the link.
  const added = new Set(edits.filter(({ kind }) => kind === 'new').map(({ path }) => path));
  const isBelowAdded = ({ path }: Edit): boolean =>
    [...path.matchAll(/\/(?=.)/g)].some(({ index }) => added.has(path.slice(0, index)));
  const named = edits.filter((edit) => !isBelowAdded(edit)).toSorted((a, b) => order(a) - order(b));
  await updateIndex(root, folder, ['--add', '--remove', '--replace'], named);
}

/** Runs `git update-index` on any number of paths. */
export async function updateIndex(root: string, folder: string, flags: string[], paths: GitPath[]): Promise<void> {
  if (paths.length === 0) return;
  const [input, env] = [nulTerminated(paths), await withOwnObjects(root, folder)];
  await gitOnFiles(root, folder, ['update-index', ...flags, '-z', '--stdin'], { input, env });
}

/** Makes these files, and their entries in the index, what they are in `source`. */
export async function restore(root: string, folder: string, source: string, paths: GitPath[]): Promise<void> {
  if (paths.length === 0) return;
  const args = ['restore', `--source=${source}`, '--staged', '--worktree', ...PATHS_FROM_INPUT];
  await gitOnFiles(root, folder, args, { input: nulTerminated(paths) });
}

export const PATHS_FROM_INPUT: string[] = ['--pathspec-from-file=-', '--pathspec-file-nul'];

export function nulTerminated(paths: GitPath[]): Buffer {
  return Buffer.from(paths.map(({ bytes }) => `${bytes.toString('latin1').replace(/\/$/, '')}\0`).join(''), 'latin1');
}

/** `name` has one character for each byte. */
export function gitPath(name: string): GitPath {
  const bytes = Buffer.from(name, 'latin1');
  return { path: bytes.toString(), bytes };
}

/** The output of a command run with `-z`. */
export function gitPaths(output: Buffer): GitPath[] {
  return (output.toString('latin1').match(/[^\0]+/g) ?? []).map(gitPath);
}

export function onDisk(folder: string, { bytes }: GitPath): Buffer {
  return Buffer.concat([Buffer.from(folder + sep), bytes]);
}

/** Removals come before additions, so that a file may become a folder. */
function order({ kind }: Edit): number {
  return kind === 'new' ? 1 : 0;
}

async function listFiles(root: string, folder: string, flags: string[]): Promise<Buffer> {
  const excluded = join(folder, '.git', 'info', 'exclude');
  const rules = ['--exclude-standard', ...(existsSync(excluded) ? [`--exclude-from=${excluded}`] : [])];
  const env = await withOwnObjects(root, folder);
  return (await gitOnFiles(root, folder, ['ls-files', '-z', ...rules, ...flags], { env })).bytes;
}
