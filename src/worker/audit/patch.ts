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

/** Reads the output of `git diff-tree --patch --unified=0 --no-prefix`. */
export function readPatch(patch: string): FilePatch[] {
  return `\n${patch}`.split('\ndiff --git ').slice(1).map(readFilePatch);
}

function readFilePatch(text: string): FilePatch {
  const firstHunk = text.indexOf('\n@@ ');
  const header = firstHunk < 0 ? text : text.slice(0, firstHunk);
  const lines = firstHunk < 0 ? [] : text.slice(firstHunk).split('\n');
  // Unless the file is renamed, the first line has its path twice.
  const [names = ''] = header.split('\n', 1);
  const path = unquoted(/^rename to (.*)$/m.exec(header)?.[1] ?? names.slice(0, Math.floor(names.length / 2)));
  const skips = (sign: string): number =>
    lines.filter((line) => line.startsWith(sign) && SKIP_MARKERS.some((marker) => marker.test(line.slice(1, 500))))
      .length;
  return {
    from: unquoted(/^rename from (.*)$/m.exec(header)?.[1] ?? path),
    path,
    deleted: /^deleted file mode/m.test(header),
    removed: lines.some((line) => line.startsWith('-')),
    gitlink: /^(new file mode|new mode|index \S+) 160000$/m.test(header),
    skipsAdded: skips('+') - skips('-'),
    // The orchestrator merges by full commit id, so a page that merely shows a conflict does not match.
    conflictMarkers: lines.some((line) => /^\+>{7} [0-9a-f]{40}/.test(line)),
  };
}

function unquoted(path: string): string {
  return path.startsWith('"') ? path.slice(1, -1).replace(/\\(["\\])/g, '$1') : path;
}
