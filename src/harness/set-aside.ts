import { randomUUID } from 'node:crypto';
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { renameFirmly } from '../os/files.ts';

/** Renames what a program would load from the top of a reader's clone. Under other names it can still be read. */
export async function setAside(clone: string, names: RegExp): Promise<void> {
  for (const name of await readdir(clone)) {
    if (names.test(name)) await renameFirmly(join(clone, name), join(clone, `${name}.off-${randomUUID().slice(0, 8)}`));
  }
}
