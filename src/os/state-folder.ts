import { existsSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';

export function statePath(root: string, ...parts: string[]): string {
  return join(root, '.orchestrator', 'state', ...parts);
}

/** Makes a folder that ignores itself, so that the owner's `git status` stays clean. */
export async function makeIgnoredFolder(folder: string): Promise<void> {
  const ignore = join(folder, '.gitignore');
  await mkdir(folder, { recursive: true });
  if (!existsSync(ignore)) await writeFile(ignore, '*\n');
}
