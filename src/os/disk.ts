import { accessSync, constants, existsSync, statfsSync } from 'node:fs';
import { dirname } from 'node:path';
import { codeOf } from '../model/errors.ts';

/** Why nothing more can be written in a folder, if that is so. With under `least` bytes free, its disk counts as full. */
export function diskFault(folder: string, least: number): string | undefined {
  if (!existsSync(folder) && dirname(folder) !== folder) return diskFault(dirname(folder), least);
  try {
    accessSync(folder, constants.W_OK);
    const { blocks, bfree, bavail, bsize, files, ffree } = statfsSync(folder);
    // Root may use the reserved blocks, and some file systems count nothing.
    const free = (process.getuid?.() === 0 ? bfree : bavail) * bsize;
    const full = (blocks > 0 && free < least) || (files > 0 && ffree === 0);
    return full ? `the disk of ${folder} is full. Make room there` : undefined;
  } catch (error) {
    return codeOf(error) === 'EROFS' ? `the disk of ${folder} is read-only. Mount it for writing` : undefined;
  }
}
