import { join } from 'node:path';
import { removeTree } from '../os/files.ts';
import { checkOut } from './own/repository.ts';
import type { Base } from './own/settings.ts';

export function scratchPath(worktrees: string, job: string): string {
  return join(worktrees, `.job-${job}`);
}

/** A throwaway repository at one commit. */
export async function makeScratch(root: string, path: string, sha: string, base: Base): Promise<void> {
  await removeTree(path);
  await checkOut(root, path, sha, base);
}
