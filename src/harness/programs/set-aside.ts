import { randomUUID } from 'node:crypto';
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { renameFirmly } from '../../os/files.ts';

/**
 * What a program built on Bun takes from its working directory: scripts to preload, replacements for its own modules,
 * and variables, which can send a review to another server.
 */
export const READ_BY_BUN: RegExp =
  /^(bunfig\.toml|[jt]sconfig\.json|node_modules|\.env(\.(development|production|test))?(\.local)?)$/i;

const SET_ASIDE = /\.off-[\da-f]{8}$/;

/** Renames what a program would load from the top of a reader's clone. Under other names it can still be read. */
export async function setAside(clone: string, ...names: RegExp[]): Promise<void> {
  for (const name of await readdir(clone)) {
    if (!SET_ASIDE.test(name) && names.some((pattern) => pattern.test(name)))
      await renameFirmly(join(clone, name), join(clone, `${name}.off-${randomUUID().slice(0, 8)}`));
  }
}
