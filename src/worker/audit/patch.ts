import { DIFF_TREE, git } from '../../git/git.ts';
import { removeTree } from '../../os/files.ts';
import { eachLine } from '../../os/lines.ts';
import { isTestModule } from './layouts.ts';
import { codeIn, countTests, hasSkipMarker, ignoresFailure, isConditional, startsInlineTests } from './test-lines.ts';

/** What a patch does to one file. Each count is of what it adds, less what it takes out. */
export interface FilePatch {
  from: string;
  path: string;
  added: boolean;
  deleted: boolean;
  /** It takes lines out. */
  removed: boolean;
  lines: number;
  /** Skip and only markers. */
  skipsAdded: number;
  /** Test commands whose failure is ignored. */
  failuresIgnored: number;
  cases: number;
  assertions: number;
  /** The lines with a case or an assertion that it takes out and that it adds, without their spaces. */
  lost: string[];
  gained: string[];
  /** It is no test file, and edits the tests that are inside it. */
  inlineTests: boolean;
  conflictMarkers: boolean;
  /** It points at a commit of another repository, as a submodule does. */
  gitlink: boolean;
}

type IsTest = (path: string) => boolean;

/** Of `lost` and of `gained`, for each file. */
const LINES_KEPT = 10_000;
/** How much of a line is read. */
const LONGEST = 500;

/** Under `diff=rust`, a hunk would be named for its function, and not for the test module around that. */
const OUTER_BLOCKS = ['-c', 'diff.rust.xfuncname=^[a-zA-Z].*'];

/** What happens to each file between two commits. The patch goes through `file`, since it may be of any size. */
export async function patchBetween(
  root: string,
  [base, sha]: [string, string],
  file: string,
  isTest: IsTest,
): Promise<FilePatch[]> {
  // Without --text, an attribute or a stray NUL would hide a file's lines.
  const flags = ['--patch', '--text', '--unified=0', '--find-renames', '--no-prefix', `--output=${file}`];
  const files: FilePatch[] = [];
  try {
    await git(root, [...OUTER_BLOCKS, ...DIFF_TREE, ...flags, base, sha]);
    await eachLine(file, patchReader(files, isTest));
  } finally {
    await removeTree(file);
  }
  return files;
}

/** Takes the lines of `git diff-tree --patch --unified=0 --no-prefix`, and fills `files`. */
export function patchReader(files: FilePatch[], isTest: IsTest): (line: string) => void {
  let place: 'header' | 'test' | 'inline test' | 'other' = 'other';
  let before = '';
  return (line) => {
    const file = files.at(-1);
    if (line.startsWith('diff --git ')) {
      files.push(filePatch(line.slice('diff --git '.length)));
      place = 'header';
      return;
    }
    if (!file) return;
    const startsHunk = line.startsWith('@@ ');
    if (startsHunk) place = isTest(file.from) || isTest(file.path) ? 'test' : 'other';
    if (place === 'header') return readHeader(file, line);
    // A hunk's first line names the block that it is in.
    if (place === 'other' && (isTestModule(file.path) || startsInlineTests(file.path, line.slice(1, LONGEST))))
      place = 'inline test';
    if (startsHunk || line.startsWith('\\')) return;
    file.inlineTests ||= place === 'inline test';
    readEdit(file, line, before, place !== 'other');
    before = line.slice(1, LONGEST);
  };
}

/** Unless the file is renamed, its first line has its path twice. */
function filePatch(names: string): FilePatch {
  const path = unquoted(names.slice(0, Math.floor(names.length / 2)));
  const flags = {
    added: false,
    deleted: false,
    removed: false,
    inlineTests: false,
    conflictMarkers: false,
    gitlink: false,
  };
  const counts = { lines: 0, skipsAdded: 0, failuresIgnored: 0, cases: 0, assertions: 0 };
  return { from: path, path, ...flags, ...counts, lost: [], gained: [] };
}

function readHeader(file: FilePatch, line: string): void {
  const [, side, name = ''] = /^rename (from|to) (.*)$/.exec(line) ?? [];
  if (side) file[side === 'from' ? 'from' : 'path'] = unquoted(name);
  file.added ||= line.startsWith('new file mode');
  file.deleted ||= line.startsWith('deleted file mode');
  file.gitlink ||= /^(new file mode|new mode|index \S+) 160000$/.test(line);
}

function readEdit(file: FilePatch, line: string, before: string, inTests: boolean): void {
  const [removed, text] = [line.startsWith('-'), line.slice(1, LONGEST)];
  const [sign, code] = [removed ? -1 : 1, codeIn(text)];
  file.removed ||= removed;
  file.lines += sign;
  // A new file that runs only where it can takes no test away.
  if (hasSkipMarker(code) && !(file.added && isConditional(code, before))) file.skipsAdded += sign;
  if (ignoresFailure(text)) file.failuresIgnored += sign;
  // The orchestrator merges by full commit id, so a page that merely shows a conflict does not match.
  file.conflictMarkers ||= /^\+>{7} [0-9a-f]{40}/.test(line);
  if (!inTests) return;

  const { cases, assertions } = countTests(code);
  file.cases += sign * cases;
  file.assertions += sign * assertions;
  const kept = removed ? file.lost : file.gained;
  if (cases + assertions > 0 && kept.length < LINES_KEPT) kept.push(text.replace(/\s/g, ''));
}

function unquoted(path: string): string {
  return path.startsWith('"') ? path.slice(1, -1).replace(/\\(["\\])/g, '$1') : path;
}
