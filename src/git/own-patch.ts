import { hash } from 'node:crypto';
import { removeTree } from '../os/files.ts';
import { eachLine } from '../os/lines.ts';
import { DIFF_TREE, git } from './git.ts';

/** A change as the commit that it starts from and the commit that it ends at. */
export interface Span {
  from: string;
  to: string;
}

/**
 * The files in which two patches differ. Only the lines that each adds and removes count, not where they are or what is
 * around them. The patches go through `file`, since they may be of any size.
 */
export async function patchDifferences(dir: string, one: Span, other: Span, file: string): Promise<string[]> {
  const flags = ['--stdin', '--always', '--patch', '--text', '--unified=0', '--no-renames', '--no-prefix'];
  const input = [one, other].map(({ from, to }) => `${to} ${from}\n`).join('');
  // For each file: the sum of its lines' hashes in the first patch, less that in the second.
  const balance = new Map<string, bigint>();
  let [sign, path, inHunk] = [-1n, '', false];
  try {
    await git(dir, [...DIFF_TREE, ...flags, `--output=${file}`], { input });
    await eachLine(file, (line) => {
      if (line === one.to || line === other.to) sign = -sign;
      else if (line.startsWith('diff --git ')) [path, inHunk] = [pathIn(line), false];
      else if (line.startsWith('@@ ')) inHunk = true;
      else if (inHunk ? /^[+-]/.test(line) : /^(new|deleted) (file )?mode /.test(line))
        balance.set(path, (balance.get(path) ?? 0n) + sign * BigInt(`0x${hash('sha1', line)}`));
    });
  } finally {
    await removeTree(file);
  }
  return [...balance].flatMap(([name, sum]) => (sum === 0n ? [] : name));
}

/** With no renames and no prefix, a file's first line has its path twice. */
function pathIn(header: string): string {
  const names = header.slice('diff --git '.length);
  return names.slice(0, Math.floor(names.length / 2));
}
