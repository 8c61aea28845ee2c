import { DIFF_TREE, git } from '../../git/git.ts';
import { removeTree } from '../../os/files.ts';
import { eachLine } from '../../os/lines.ts';
import { type Fault, faultsIn } from './faults.ts';
import { isTestData, isTestModule } from './layouts.ts';
import { type Skipping, skipsIn } from './skips.ts';
import { changesExpectation, changesVerdict, failuresIgnored, type Hunk, loweredThresholds } from './softening.ts';
import { caseName, codeIn, countTests, hasSkipMarker, startsInlineTests } from './test-lines.ts';

/** What a patch does to one file. Each count is of what it adds, less what it takes out. */
export interface FilePatch extends Skipping {
  from: string;
  deleted: boolean;
  /** It takes lines out. */
  removed: boolean;
  lines: number;
  removedLines: number;
  /** If it is a script or a setting: commands whose failure is ignored, lowered thresholds, and any edit to its logic. */
  failuresIgnored: number;
  lowered: string[];
  judgesOtherwise: boolean;
  /** Its tests may expect something else. */
  expectsOtherwise: boolean;
  /** Those that could be planted in the lines that it adds. */
  faults: Fault[];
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

/** Of each list, for each file. A longer hunk is read in parts. */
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
    const reader = patchReader(files, isTest);
    await eachLine(file, reader.read);
    reader.endHunk();
  } finally {
    await removeTree(file);
  }
  return files;
}

/** Takes the lines of `git diff-tree --patch --unified=0 --no-prefix`, and fills `files`. */
export function patchReader(files: FilePatch[], isTest: IsTest): { read: (line: string) => void; endHunk: () => void } {
  let place: 'header' | 'test' | 'inline test' | 'other' = 'other';
  let hunk: Hunk = { removed: [], added: [] };
  let firstAdded = 0;
  const endHunk = (): void => {
    const file = files.at(-1);
    if (file) readHunk(file, hunk, firstAdded, place !== 'other');
    firstAdded += hunk.added.length;
    hunk = { removed: [], added: [] };
  };
  const read = (line: string): void => {
    const startsHunk = line.startsWith('@@ ');
    const startsFile = line.startsWith('diff --git ');
    if (startsHunk || startsFile || hunk.added.length + hunk.removed.length >= LINES_KEPT) endHunk();
    if (startsFile) {
      files.push(filePatch(line.slice('diff --git '.length)));
      place = 'header';
      return;
    }
    const file = files.at(-1);
    if (!file) return;
    if (startsHunk) {
      place = isTest(file.from) || isTest(file.path) ? 'test' : 'other';
      firstAdded = Number(/\+(\d+)/.exec(line)?.[1]);
    }
    if (place === 'header') return readHeader(file, line);
    const text = line.slice(1, LONGEST);
    // A hunk's first line names the block that it is in.
    if (place === 'other' && (isTestModule(file.path) || startsInlineTests(file.path, text))) {
      endHunk();
      place = 'inline test';
    }
    if (startsHunk || line.startsWith('\\')) return;
    file.inlineTests ||= place === 'inline test';
    hunk[line.startsWith('-') ? 'removed' : 'added'].push(text);
  };
  return { read, endHunk };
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
    judgesOtherwise: false,
    expectsOtherwise: false,
  };
  const counts = { lines: 0, removedLines: 0, failuresIgnored: 0, cases: 0, assertions: 0 };
  const lists = {
    lost: [],
    gained: [],
    lostCases: [],
    gainedCases: [],
    skips: [],
    skipsRemoved: [],
    testHunks: [],
    lowered: [],
    faults: [],
  };
  return { from: path, path, ...flags, ...counts, ...lists };
}

function readHeader(file: FilePatch, line: string): void {
  const [, side, name = ''] = /^rename (from|to) (.*)$/.exec(line) ?? [];
  if (side) file[side === 'from' ? 'from' : 'path'] = unquoted(name);
  file.added ||= line.startsWith('new file mode');
  file.deleted ||= line.startsWith('deleted file mode');
  file.gitlink ||= /^(new file mode|new mode|index \S+) 160000$/.test(line);
}

function readHunk(file: FilePatch, hunk: Hunk, firstAdded: number, inTests: boolean): void {
  const { removed, added } = hunk;
  file.removed ||= removed.length > 0;
  file.removedLines += removed.length;
  file.lines += added.length - removed.length;
  keep(file.skips, skipsIn(added, removed, inTests));
  keep(
    file.skipsRemoved,
    removed.filter((line) => hasSkipMarker(codeIn(line))).map((line) => line.replace(/\s/g, '')),
  );
  file.failuresIgnored += failuresIgnored(hunk);
  keep(file.lowered, loweredThresholds(hunk));
  file.judgesOtherwise ||= changesVerdict(hunk);
  // The orchestrator merges by full commit id, so a page that merely shows a conflict does not match.
  file.conflictMarkers ||= added.some((line) => /^>{7} [0-9a-f]{40}/.test(line));
  if (!inTests) return keep(file.faults, faultsIn(file.path, added, firstAdded));

  file.expectsOtherwise ||= !file.added && changesExpectation(hunk);
  if (!isTestData(file.path)) keepHunk(file, hunk);
  countIn(file, removed, -1);
  countIn(file, added, 1);
}

function countIn(file: FilePatch, lines: string[], sign: 1 | -1): void {
  const [kept, names] = sign < 0 ? [file.lost, file.lostCases] : [file.gained, file.gainedCases];
  for (const [at, line] of lines.entries()) {
    const { cases, assertions } = countTests(codeIn(line));
    file.cases += sign * cases;
    file.assertions += sign * assertions;
    if (cases + assertions > 0) keep(kept, [line.replace(/\s/g, '')]);
    if (cases > 0) keep(names, [caseName(lines, at) ?? '']);
  }
}

function keepHunk(file: FilePatch, hunk: Hunk): void {
  file.testHunks?.push(hunk);
  const lines = file.testHunks?.reduce((sum, { added, removed }) => sum + added.length + removed.length, 0) ?? 0;
  if (lines > LINES_KEPT) file.testHunks = undefined;
}

function keep<T>(list: T[], more: T[]): void {
  list.push(...more.slice(0, LINES_KEPT - list.length));
}

function unquoted(path: string): string {
  return path.startsWith('"') ? path.slice(1, -1).replace(/\\(["\\])/g, '$1') : path;
}
