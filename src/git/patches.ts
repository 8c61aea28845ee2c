import { join } from 'node:path';
import { git, gitList } from './git.ts';
import { withTempFolder } from '../os/files.ts';
import { eachLine } from '../os/lines.ts';

/** What a range of commits does to one file. */
export interface FilePatch {
  name: string;
  /** Only the owner may allow this edit. */
  guarded: boolean;
  added: number;
  removed: number;
  /** Git's lines before the first hunk, which tell of a new mode, a rename or a binary file. */
  header: string[];
  /** Absent when there was no room for it. */
  lines?: string[];
}

export interface Patch {
  /** Guarded files come first, and have room of their own. */
  files: FilePatch[];
  /** Prints all of it. */
  command: string;
}

export type PathTest = (path: string) => boolean;

/** In characters. */
const ROOM = { guarded: 1_000_000, other: 300_000 };
/** Nobody reads a longer one, and `eachLine` may have cut it. */
const LONGEST_LINE = 50_000;
/** Windows allows a command line 32,000 characters. */
const PATHS_AT_ONCE = 100;
const REMEMBERED = 200;
/** Whatever the owner's git config says. */
const DIFF = [
  'diff',
  '--no-color',
  '--no-ext-diff',
  '--no-textconv',
  '--ignore-submodules=none',
  '--submodule=short',
  '--src-prefix=a/',
  '--dst-prefix=b/',
];

/** What `range` does. Nothing, if git no longer has its commits. */
export function patchOf(root: string, range: string, isGuarded: PathTest): Promise<Patch | undefined> {
  return read(root, range, isGuarded).catch(() => undefined);
}

/** What became of a change between two of its heads, without the files that only the base changed meanwhile. A stacked change may have had another base then. */
export async function differenceOf(
  root: string,
  { base, baseThen = base, from, to }: { base: string; baseThen?: string; from: string; to: string },
  isGuarded: PathTest,
): Promise<Patch | undefined> {
  try {
    const ranges = [`${baseThen}...${from}`, `${base}...${to}`];
    const own = new Set((await Promise.all(ranges.map((range) => pathsIn(root, range)))).flat());
    return await read(root, `${from}..${to}`, isGuarded, own);
  } catch {
    return undefined;
  }
}

async function read(root: string, range: string, isGuarded: PathTest, only?: Set<string>): Promise<Patch> {
  const paths = (await pathsIn(root, range)).filter((path) => only?.has(path) ?? true);
  const first = paths.filter(isGuarded);
  const [guarded, others] = await Promise.all([
    filesIn(root, range, true, first),
    filesIn(root, range, false, only && paths.filter((path) => !isGuarded(path))),
  ]);
  const shown = new Set(guarded.map(({ name }) => name));
  return {
    files: [...guarded, ...others.filter(({ name }) => !shown.has(name))],
    command: `git diff ${range.replace(/\b([0-9a-f]{12})[0-9a-f]+/g, '$1')}`,
  };
}

function pathsIn(root: string, range: string): Promise<string[]> {
  return remembered([root, range], () => gitList(root, [...DIFF, '--name-only', '--no-renames', '-z', range, '--']));
}

function filesIn(root: string, range: string, guarded: boolean, paths?: string[]): Promise<FilePatch[]> {
  return remembered([root, range, guarded, paths], async () => {
    const files: FilePatch[] = [];
    const reader = patchReader(files, guarded);
    // Neither an attribute nor a NUL byte may turn a guarded edit into "Binary files differ".
    const flags = [...(guarded ? ['--text'] : []), paths ? '--no-renames' : '--find-renames'];
    // Through a file, since a change may add any amount of text.
    await withTempFolder('diff', async (folder) => {
      const output = join(folder, 'patch');
      for (let at = 0; at < (paths?.length ?? 1); at += PATHS_AT_ONCE) {
        const some = paths?.slice(at, at + PATHS_AT_ONCE) ?? [];
        await git(root, [...DIFF, ...flags, `--output=${output}`, range, '--', ...some]);
        await eachLine(output, reader);
      }
    });
    return files;
  });
}

/** Takes a patch's lines, and fills `files`. One that does not fit gives its room back, for those after it. */
function patchReader(files: FilePatch[], guarded: boolean): (line: string) => void {
  let [room, taken, inHeader] = [ROOM[guarded ? 'guarded' : 'other'], 0, false];
  return (line) => {
    if (line.startsWith('diff --git ')) {
      const name = /^diff --git a\/(.+) b\/\1$/.exec(line)?.[1] ?? line.replace('diff --git ', '');
      files.push({ name, guarded, added: 0, removed: 0, header: [line], lines: [] });
      [room, taken, inHeader] = [room - taken, 0, true];
      return;
    }
    const file = files.at(-1);
    inHeader &&= !line.startsWith('@@');
    if (!file) return;
    if (inHeader) {
      file.header.push(line);
      return;
    }
    if (line.startsWith('+')) file.added++;
    if (line.startsWith('-')) file.removed++;
    if (!file.lines) return;
    file.lines.push(line);
    taken += line.length + 1;
    if (taken > room || line.length > LONGEST_LINE) [file.lines, taken] = [undefined, 0];
  };
}

const memory = new Map<string, Promise<unknown>>();

/** An open page asks again and again, and what lies between two commits never changes. */
function remembered<T>(about: unknown[], find: () => Promise<T>): Promise<T> {
  const key = JSON.stringify(about);
  const found = (memory.get(key) as Promise<T> | undefined) ?? find();
  memory.delete(key);
  memory.set(key, found);
  found.catch(() => memory.delete(key));
  for (const oldest of memory.keys()) if (memory.size > REMEMBERED) memory.delete(oldest);
  return found;
}
