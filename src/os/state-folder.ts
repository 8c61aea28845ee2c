import { existsSync, mkdirSync, readFileSync, statSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { writeAtomic } from './files.ts';

export function statePath(root: string, ...parts: string[]): string {
  return join(root, '.orchestrator', 'state', ...parts);
}

/**
 * For what must outlive `git clean -xfd`, which empties the state folder: a folder in the checkout's own git folder.
 * It is not named `orchestrator`, where git would look for the task branches.
 */
export function keptPath(root: string, ...parts: string[]): string {
  const link = join(root, '.git');
  const found = statSync(link, { throwIfNoEntry: false });
  if (!found) return statePath(root, 'kept', ...parts);
  // In a linked worktree or a submodule, `.git` is a file that names the folder.
  const folder = found.isFile() ? resolve(root, readFileSync(link, 'utf8').replace('gitdir:', '').trim()) : link;
  return join(folder, 'roadmap-orchestrator', ...parts);
}

/** Format version 1 had these in the state folder, within reach of `git clean`. */
export async function migrateKeptFiles(root: string): Promise<void> {
  for (const name of ['ledger.copy.json', 'schedule.json'].filter((one) => existsSync(statePath(root, one)))) {
    mkdirSync(keptPath(root), { recursive: true });
    if (!existsSync(keptPath(root, name))) await writeAtomic(keptPath(root, name), readFileSync(statePath(root, name)));
    await rm(statePath(root, name), { force: true });
  }
}

/** Makes a folder that ignores itself, so that the owner's `git status` and formatter stay quiet. */
export async function makeIgnoredFolder(folder: string): Promise<void> {
  const ignore = join(folder, '.gitignore');
  mkdirSync(folder, { recursive: true });
  // It is written only once, so a kill must not leave it empty.
  if (!existsSync(ignore)) await writeAtomic(ignore, '*\n');
  await keepPrettierOut(folder);
}

/**
 * Prettier reads only the top folder's ignore files, but the nearest settings. These have it pass over every file that
 * lacks a pragma. Its JSON parser would not look for one.
 */
export async function keepPrettierOut(folder: string): Promise<void> {
  const path = join(folder, '.prettierrc');
  const settings = '# Has Prettier pass over the files here.\nrequirePragma: true\nparser: yaml\n';
  if (!existsSync(path)) await writeAtomic(path, settings);
}
