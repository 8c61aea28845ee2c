import { mkdtemp, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { removeTree } from '../../os/files.ts';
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
 * A conflicting text file with the lines of both sides. Undefined if a side changed or removed a line where they
 * conflict, unless `edits` allows that: both versions of the line are then kept, as git's own union does.
 */
export async function uniteFile(dir: string, sides: Sides, { edits }: { edits: boolean }): Promise<Buffer | undefined> {
  const merged = await withConflicts(dir, sides);
  let resolved = merged !== undefined;
  const united = merged?.replace(CONFLICT, (_, ours: string, ancestor: string, theirs: string) => {
    resolved &&= edits || ancestor === '';
    return bothAdditions(linesOf(ours), linesOf(theirs)).join('');
  });
  return resolved ? Buffer.from(united ?? '', 'latin1') : undefined;
}

/** Latin-1 gives one character a byte, so any encoding of the file survives. */
async function withConflicts(dir: string, { ours, ancestor, theirs }: Sides): Promise<string | undefined> {
  if (ours === undefined || theirs === undefined) return undefined;
  const folder = await mkdtemp(join(tmpdir(), 'orchestrator-union-'));
  try {
    const files: string[] = [];
    for (const [name, blob] of Object.entries({ ours, ancestor, theirs })) {
      const text = blob === undefined ? '' : (await readBlob(dir, blob)).toString('latin1');
      files.push(join(folder, name));
      await writeFile(join(folder, name), withLastLineEnded(text), 'latin1');
    }
    const { code, bytes } = await tryGit(dir, ['merge-file', '-p', '--diff3', `--marker-size=${MARKER}`, ...files]);
    // It exits with the number of conflicts, or with more for a binary file.
    return code >= 0 && code < 128 ? bytes.toString('latin1') : undefined;
  } finally {
    await removeTree(folder);
  }
}

/** Otherwise adding a line at the end would count as a change to the last one. */
function withLastLineEnded(text: string): string {
  return text === '' || text.endsWith('\n') ? text : `${text}${text.includes('\r\n') ? '\r\n' : '\n'}`;
}

function linesOf(text: string): string[] {
  return text.match(/[^\n]*\n/g) ?? [];
}
