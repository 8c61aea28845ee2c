import { lstat } from 'node:fs/promises';
import { join } from 'node:path';
import { readJsonIfWhole, unlessMissing } from '../../os/files.ts';
import { type Edit, editsIn } from './files.ts';
import { writeNote } from './git-dir.ts';

export const PREPARATION_FILE = 'orchestrator-furnishings.json';

/** What is in a task's folder and is no part of its change, chiefly what `copy` and `setup` put there. */
export interface Preparation {
  /** Never committed, and no sign that the folder has been edited. */
  untracked: string[];
  /** What git ignored there once `setup` had run. */
  ignored: string[];
  /** When `copy` and `setup` last wrote there. */
  at?: number;
  /** Those of `untracked` that `setup` made, as it left them. */
  made?: Array<{ path: string; hash: string }>;
  /** `setup` has yet to pass. */
  unfinished?: boolean;
  /** What agents have left beside their commits. */
  leftOut?: {
    /** Stashes and other branches that have been dealt with, and saved among a job's artifacts. */
    commits?: string[];
    /** Other branches whose work has been taken or saved, each with its commit then. */
    branches?: Record<string, string>;
    /** Ignored paths, and those of them that look written by hand. */
    ignored?: string[];
    sources?: string[];
    /** Links that led out of the repository. */
    links?: string[];
  };
}

/** Absent until a job has begun to set the folder up. */
export async function preparationOf(folder: string): Promise<Preparation | undefined> {
  return readJsonIfWhole<Preparation>(join(folder, '.git', PREPARATION_FILE));
}

export async function recordPreparation(folder: string, preparation: Preparation): Promise<void> {
  await writeNote(folder, PREPARATION_FILE, JSON.stringify(preparation));
}

/** The files that differ from the index, apart from those that `copy` and `setup` put there. */
export async function workIn(root: string, folder: string): Promise<Edit[]> {
  const { untracked = [], ignored = [] } = (await preparationOf(folder)) ?? {};
  const prepared = [...untracked, ...ignored];
  return (await editsIn(root, folder)).filter(({ path, kind }) => kind !== 'new' || !isAmong(path, prepared));
}

/** Whether `copy` or `setup` made a file. One in an ignored folder of theirs may be an agent's, if it is newer. */
export async function isPrepared(folder: string, preparation: Preparation | undefined, path: string): Promise<boolean> {
  const { untracked = [], ignored = [], at = 0 } = preparation ?? {};
  if (isAmong(path, untracked)) return true;
  return isAmong(path, ignored) && ((await unlessMissing(lstat(join(folder, path))))?.ctimeMs ?? 0) <= at;
}

/** Whether a path is one of these, or inside one. */
export function isAmong(path: string, paths: string[]): boolean {
  return paths.some((other) => `${path}/`.startsWith(other.endsWith('/') ? other : `${other}/`));
}
