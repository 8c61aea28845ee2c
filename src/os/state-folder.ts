import { existsSync, readFileSync, statSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';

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

/** Makes a folder that ignores itself, so that the owner's `git status` stays clean. */
export async function makeIgnoredFolder(folder: string): Promise<void> {
  const ignore = join(folder, '.gitignore');
  await mkdir(folder, { recursive: true });
  if (!existsSync(ignore)) await writeFile(ignore, '*\n');
}
