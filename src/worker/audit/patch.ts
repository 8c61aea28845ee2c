import { git } from '../../git/git.ts';
import { removeTree } from '../../os/files.ts';
import { eachLine } from '../../os/lines.ts';

/** What a patch does to one file. */
export interface FilePatch {
  from: string;
  path: string;
  deleted: boolean;
  /** It takes lines out. */
  removed: boolean;
  /** Skip and only markers added, less those taken out. */
  skipsAdded: number;
  conflictMarkers: boolean;
  /** It points at a commit of another repository, as a submodule does. */
  gitlink: boolean;
}

const SKIP_MARKERS = [
  /\b(it|test|describe|suite|context|specify)(\.\w+)?\.(skip|only|todo|skipIf|fixme)\b/, // JavaScript
  /(^|[^\w.])(xit|xtest|xdescribe|xcontext|fit|fdescribe)\s*[( ]\s*['"`]/, // Jasmine, RSpec
  /\b(it|test|describe)\s*\(.*\{.*\b(skip|only)\s*:\s*(true|['"])|\b(this|t|ctx)\.skip\(/, // node:test, Mocha
  /\bpytest\.(mark\.(skip|skipif|xfail)\b|skip\(|xfail\()|@(unittest\.)?(skip|skipIf|skipUnless|expectedFailure)\b|\.skipTest\(/,
  /\b[tb]\.Skip(f|Now)?\(/, // Go
  /#\[ignore\b/, // Rust
  /@(Disabled|Ignore)\b|\[Ignore\b|\[(Fact|Theory)\(.*\bSkip\s*=/, // JUnit, .NET
  /\bGTEST_SKIP\b|\bTEST(_[FP])?\(.*\bDISABLED_|\bXCTSkip|\bmarkTestSkipped\(|@(module)?tag\s+:skip\b/,
];

/** What happens to each file between two commits. The patch goes through `file`, since it may be of any size. */
export async function patchBetween(root: string, base: string, sha: string, file: string): Promise<FilePatch[]> {
  const flags = ['--patch', '--unified=0', '--find-renames', '--no-prefix', `--output=${file}`];
  const files: FilePatch[] = [];
  try {
    await git(root, ['diff-tree', '-r', ...flags, base, sha]);
    await eachLine(file, patchReader(files));
  } finally {
    await removeTree(file);
  }
  return files;
}

/** Takes the lines of `git diff-tree --patch --unified=0 --no-prefix`, and fills `files`. */
export function patchReader(files: FilePatch[]): (line: string) => void {
  let inHeader = false;
  return (line) => {
    const file = files.at(-1);
    if (line.startsWith('diff --git ')) {
      files.push(filePatch(line.slice('diff --git '.length)));
      inHeader = true;
    } else if (line.startsWith('@@ ')) inHeader = false;
    else if (file) (inHeader ? readHeader : readEdit)(file, line);
  };
}

/** Unless the file is renamed, its first line has its path twice. */
function filePatch(names: string): FilePatch {
  const path = unquoted(names.slice(0, Math.floor(names.length / 2)));
  return { from: path, path, deleted: false, removed: false, skipsAdded: 0, conflictMarkers: false, gitlink: false };
}

function readHeader(file: FilePatch, line: string): void {
  const [, side, name = ''] = /^rename (from|to) (.*)$/.exec(line) ?? [];
  if (side) file[side === 'from' ? 'from' : 'path'] = unquoted(name);
  file.deleted ||= line.startsWith('deleted file mode');
  file.gitlink ||= /^(new file mode|new mode|index \S+) 160000$/.test(line);
}

function readEdit(file: FilePatch, line: string): void {
  const [removed, code] = [line.startsWith('-'), line.slice(1, 500)];
  file.removed ||= removed;
  if (SKIP_MARKERS.some((marker) => marker.test(code))) file.skipsAdded += removed ? -1 : 1;
  // The orchestrator merges by full commit id, so a page that merely shows a conflict does not match.
  file.conflictMarkers ||= /^\+>{7} [0-9a-f]{40}/.test(line);
}

function unquoted(path: string): string {
  return path.startsWith('"') ? path.slice(1, -1).replace(/\\(["\\])/g, '$1') : path;
}
