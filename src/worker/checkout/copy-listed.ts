import { existsSync } from 'node:fs';
import { cp, stat } from 'node:fs/promises';
import { join, posix } from 'node:path';
import type { Config } from '../../config/config.ts';
import { unlessMissing } from '../../os/files.ts';
import type { JobContext } from '../context.ts';

/** The paths of `copy`, as git writes them. */
export function listedPaths(config: Config): string[] {
  return config.copy.map((listed) => posix.normalize(listed.replaceAll('\\', '/')).replace(/\/$/, ''));
}

/** Brings the files of `copy` in `cwd` up to date with the owner's, but for those that git tracks. Returns their paths. */
export async function copyListed({ root, spec, log }: JobContext, cwd: string, tracked: string[]): Promise<string[]> {
  const spared = new Set(tracked.map((path) => join(cwd, path)));
  const filter = async (from: string, to: string): Promise<boolean> => !spared.has(to) && !(await isSame(from, to));
  const copied: string[] = [];
  for (const path of listedPaths(spec.config)) {
    if (!existsSync(join(root, path))) log.heading(`${path} is not in ${root}, so it is not copied`);
    else if (!tracked.includes(path)) {
      await cp(join(root, path), join(cwd, path), {
        recursive: true,
        dereference: true,
        preserveTimestamps: true,
        filter,
      });
      copied.push(path);
    }
  }
  return copied;
}

async function isSame(from: string, to: string): Promise<boolean> {
  const [theirs, ours] = await Promise.all([stat(from), unlessMissing(stat(to))]);
  return theirs.isFile() && theirs.size === ours?.size && Math.abs(theirs.mtimeMs - ours.mtimeMs) < 2;
}
