import { join } from 'node:path';
import { readJsonIfWhole } from '../../os/files.ts';
import { type Edit, editsIn } from './files.ts';
import { writeNote } from './git-dir.ts';
import { linkedRecords } from './linked.ts';

export const PREPARATION_FILE = 'orchestrator-furnishings.json';

/** What `copy` and `setup` put in a task's folder. */
export interface Preparation {
  /** Never committed, and no sign that the folder has been edited. */
  untracked: string[];
  ignored: string[];
  /** Those of `untracked` that `setup` made, as it left them. */
  made?: Array<{ path: string; hash: string }>;
  /** `setup` has yet to pass. */
  unfinished?: boolean;
}

/** Absent until a job has begun to set the folder up. */
export async function preparationOf(root: string, folder: string): Promise<Preparation | undefined> {
  const gitDir = (await linkedRecords(root, folder)) ?? join(folder, '.git');
  return readJsonIfWhole<Preparation>(join(gitDir, PREPARATION_FILE));
}

export async function recordPreparation(folder: string, preparation: Preparation): Promise<void> {
  await writeNote(folder, PREPARATION_FILE, JSON.stringify(preparation));
}

/** The files that differ from the index, apart from those that `copy` and `setup` put there. */
export async function workIn(root: string, folder: string): Promise<Edit[]> {
  const prepared = (await preparationOf(root, folder))?.untracked ?? [];
  return (await editsIn(root, folder)).filter(({ path, kind }) => kind !== 'new' || !isAmong(path, prepared));
}

/** Whether a path is one of these, or inside one. */
export function isAmong(path: string, paths: string[]): boolean {
  return paths.some((other) => `${path}/`.startsWith(other.endsWith('/') ? other : `${other}/`));
}
