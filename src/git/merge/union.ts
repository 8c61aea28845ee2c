import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { withTempFolder } from '../../os/files.ts';
import { bothAdditions } from './both-additions.ts';
import type { Sides } from '../commits.ts';
import { gitList, tryGit } from '../git.ts';
import { readBlob } from '../tree-files.ts';

/** Long enough that no heading's underline is taken for a marker. */
const MARKER = 1000;
const CONFLICT = new RegExp(
  String.raw`^<{${MARKER}}[^\n]*\n(.*?)^\|{${MARKER}}[^\n]*\n(.*?)^={${MARKER}}\r?\n(.*?)^>{${MARKER}}[^\n]*\n`,
  'gms',
);

/** Those of `paths` that the repository's attributes give `merge=union`. */
export async function withUnionAttribute(dir: string, paths: string[]): Promise<string[]> {
  const said = await gitList(dir, ['check-attr', '-z', '--stdin', 'merge'], { input: paths.join('\0') });
  return said.filter((_, index) => index % 3 === 0 && said[index + 2] === 'union');
}

/**
 * What is done where a side has changed or removed a line. `both`: its two versions are kept, as git's own union does.
 * `theirs`: if our side has only added lines there, the incoming edit stands. Otherwise it is a real conflict.
 */
export type Edited = 'both' | 'theirs' | 'conflict';

/** A conflicting text file with the lines of both sides, unless it has a real conflict. */
export async function uniteFile(dir: string, sides: Sides, edited: Edited): Promise<Buffer | undefined> {
  const merged = await withConflicts(dir, sides);
  let resolved = merged !== undefined;
  const united = merged?.replace(CONFLICT, (_, ours: string, ancestor: string, theirs: string) => {
    const added = edited === 'theirs' ? additions(linesOf(ancestor), linesOf(ours)) : undefined;
    resolved &&= edited === 'both' || ancestor === '' || added !== undefined;
    return bothAdditions(added ?? linesOf(ours), linesOf(theirs)).join('');
  });
  return resolved ? Buffer.from(united ?? '', 'latin1') : undefined;
}

/** The lines that `after` has gained, if it still has all of `before`. */
function additions(before: string[], after: string[]): string[] | undefined {
  const [left, added] = [[...before], [] as string[]];
  for (const line of after) {
    if (line === left[0]) left.shift();
    else added.push(line);
  }
  return left.length === 0 ? added : undefined;
}

/** Latin-1 gives one character a byte, so any encoding of the file survives. */
async function withConflicts(dir: string, { ours, ancestor, theirs }: Sides): Promise<string | undefined> {
  if (ours === undefined || theirs === undefined) return undefined;
  return withTempFolder('union', async (folder) => {
    const files: string[] = [];
    for (const [name, blob] of Object.entries({ ours, ancestor, theirs })) {
      const text = blob === undefined ? '' : (await readBlob(dir, blob)).toString('latin1');
      files.push(join(folder, name));
      await writeFile(join(folder, name), withLastLineEnded(text), 'latin1');
    }
    const { code, bytes } = await tryGit(dir, ['merge-file', '-p', '--diff3', `--marker-size=${MARKER}`, ...files]);
    // It exits with the number of conflicts, or with more for a binary file.
    return code >= 0 && code < 128 ? bytes.toString('latin1') : undefined;
  });
}

/** Otherwise adding a line at the end would count as a change to the last one. */
function withLastLineEnded(text: string): string {
  return text === '' || text.endsWith('\n') ? text : `${text}${text.includes('\r\n') ? '\r\n' : '\n'}`;
}

function linesOf(text: string): string[] {
  return text.match(/[^\n]*\n/g) ?? [];
}
