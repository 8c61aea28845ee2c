import { stat } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { readIfPresent, readJsonIfWhole, writeAtomic } from '../os/files.ts';
import { gitList } from './git.ts';

export interface DirtyPath {
  path: string;
  /** git's two letters: `??` is untracked. */
  code: string;
}

/** What `copy` and `setup` put in a checkout. */
export interface Preparation {
  /** Never committed, and no sign that the checkout has been edited. */
  untracked: string[];
  ignored: string[];
  /** The base commit that `setup` ran on. */
  base?: string;
  /** Those of `untracked` that `setup` made, as it left them. */
  made?: Array<{ path: string; hash: string }>;
  /** Tracked files that the checks are known to rewrite. */
  rewritten?: string[];
}

/** Edits and untracked files, apart from those that `copy` and `setup` put there. */
export async function dirtyPaths(dir: string): Promise<DirtyPath[]> {
  const preparation = (await preparationOf(dir))?.untracked ?? [];
  const entries = await status(dir, 'all');
  return entries.filter(({ path, code }) => code !== '??' || !preparation.some((own) => isWithin(path, own)));
}

export async function status(dir: string, untracked: 'all' | 'normal'): Promise<DirtyPath[]> {
  const entries = await gitList(dir, ['status', '--porcelain', '--no-renames', '-z', `--untracked-files=${untracked}`]);
  return entries.map((entry) => ({ code: entry.slice(0, 2), path: entry.slice(3) }));
}

export function isUnmerged({ code }: DirtyPath): boolean {
  return code.includes('U') || code === 'AA' || code === 'DD';
}

/** A folder that is ignored as a whole is one entry. */
export async function ignoredPaths(dir: string): Promise<string[]> {
  const entries = await gitList(dir, [
    'status',
    '--porcelain',
    '--no-renames',
    '-z',
    '--untracked-files=all',
    '--ignored=matching',
  ]);
  return entries.filter((entry) => entry.startsWith('!!')).map((entry) => entry.slice(3));
}

/** Absent until the checkout has been set up. */
export async function preparationOf(dir: string): Promise<Preparation | undefined> {
  return readJsonIfWhole<Preparation>(await preparationFile(dir));
}

export async function recordPreparation(dir: string, preparation: Preparation): Promise<void> {
  await writeAtomic(await preparationFile(dir), JSON.stringify(preparation));
}

function isWithin(path: string, folder: string): boolean {
  return `${path}/`.startsWith(folder.endsWith('/') ? folder : `${folder}/`);
}

/** Where git keeps this checkout's own HEAD and index. */
export async function gitDirOf(dir: string): Promise<string> {
  const dotGit = join(dir, '.git');
  if ((await stat(dotGit)).isDirectory()) return dotGit;
  return resolve(dir, (await readIfPresent(dotGit))?.replace(/^gitdir:/, '').trim() ?? '');
}

async function preparationFile(dir: string): Promise<string> {
  return join(await gitDirOf(dir), 'orchestrator-furnishings.json');
}
