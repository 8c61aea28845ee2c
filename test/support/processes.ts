import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { processEntry } from '../../src/os/process/table.ts';

export const alive = (pid: number) => processEntry(pid) !== undefined;

/** Every file under a folder, with a hash of its content and its time. */
export function fingerprint(dir: string) {
  const files = readdirSync(dir, { recursive: true, encoding: 'utf8' }).filter((name) => !name.startsWith('bin'));
  return Object.fromEntries(
    files.map((name) => {
      const stat = statSync(join(dir, name));
      return [
        name,
        stat.isFile()
          ? `${createHash('sha1')
              .update(readFileSync(join(dir, name)))
              .digest('hex')} ${stat.mtimeMs}`
          : 'folder',
      ];
    }),
  );
}
