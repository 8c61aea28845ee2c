import { anyOf } from '../../model/text/text.ts';

const globally = (...patterns: RegExp[]): RegExp => new RegExp(anyOf(...patterns), 'g');

const CASE = globally(
  /(?<![\w.$])(t\.)?(x?it|x?test|specify)(\.(each|for|concurrent|serial|skip|only|todo|fails|skipIf|runIf|prop))*\s*[(`]/, // JavaScript
  /^\s*(it|specify|scenario|test|property|@test)\s+(['"{]|do\b)/, // RSpec, ExUnit, Bats
  /\bdef test/, // Python, Minitest
  /^func (\(.*?\) )?(Test|Fuzz|Example)|\bt\.Run\(/, // Go
  /#\[(\w+::)?(test|rstest|test_case)\b/, // Rust
  /@(Test|ParameterizedTest|RepeatedTest|TestFactory)\b|\[(Fact|Theory|Test)\b/, // JUnit, .NET
  /\b(TEST(_[FP]|_CASE\w*)?|TYPED_TEST|SECTION|BOOST_AUTO_TEST_CASE|START_TEST|RUN_TEST)\s*\(/, // C and C++
);

const ASSERTION = globally(
  /\b(assert|refute)\w*(['"]\))?(\.\w+)*!?\s*\(|^\s*(assert|refute)\w*\s+[^\s=]/,
  /(?<![\w.])expect(\.(soft|poll)|TypeOf)?\s*[({]|\bis_expected\b|\.should\b|\bpytest\.(raises|warns)\(/,
  /\b(EXPECT|ASSERT|REQUIRE|CHECK|BOOST_CHECK|BOOST_TEST|TEST_ASSERT|ck_assert)\w*\s*\(/,
  // Passing an error on asserts nothing about the code.
  /\bt\.(Error|Fatal|Fail)\w*\((?!err\))|\brequire\.\w+\(t\b|\bt\.(is|not|ok|equal|same|deepEqual|true|false|throws)\(/,
);

const COMMENT = /^\s*(\/\/|\/?\*|#(?!\[))/;
/** A line that is one regular expression. */
const PATTERN = /^\s*\/.+\/[a-z]*[,;]\s*(\/\/.*)?$/;

const STRING = /(['"`])(?:\\.|(?!\1)[^\\])*\1/g;
const CONDITION = /\bif\b|\bunless\b|skip(If|if|Unless)\b| \? /;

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

const RUNS_TESTS =
  /"(test|check|typecheck|lint)[\w:-]*"\s*:|\b(npm|pnpm|yarn|bun|go|cargo|make|mix|mvn|gradlew?) (run )?(test|check|lint)|\b(pytest|vitest|jest|mocha|rspec|ctest|node --test)\b/;
const IGNORES_FAILURE = /(\|\||;)\s*(true|:|exit 0)\s*("|#|$)|\|\|\s*echo\b[^;&|]*$/;

/** A line without what is only text in it: nothing of a comment, and empty strings. */
export function codeIn(line: string): string {
  if (COMMENT.test(line) || PATTERN.test(line)) return '';
  return line.replace(STRING, (text) => (/^.(node:)?assert(\/strict)?.$/.test(text) ? "'assert'" : "''"));
}

/** The test cases and the assertions that begin in some code. Occurrences are counted, so formatting changes nothing. */
export function countTests(code: string): { cases: number; assertions: number } {
  return { cases: code.match(CASE)?.length ?? 0, assertions: code.match(ASSERTION)?.length ?? 0 };
}

/** The name of the case that begins at a line, if one does. An annotation has it on a later line, and so may a long call. */
export function caseName(lines: string[], at: number): string | undefined {
  const line = lines[at] ?? '';
  if (countTests(codeIn(line)).cases === 0) return undefined;
  const onwards = lines.slice(at, at + 5).join('\n');
  const declared = /\b(?:def|func|fn|fun|void|Task)\s+(?:\(.*?\) )?(\w+)/;
  const macro = /^\s*[A-Z_]+\((\w+, *\w+)\)/.exec(line)?.[1];
  const title = /(['"`])((?:\\.|(?!\1).)*)\1\s*(,|do\b|\{)/.exec(onwards)?.[2];
  const byDeclaration = /^\s*(@[A-Z]|#?\[|(async )?def |func )/.test(line) ? declared.exec(onwards)?.[1] : undefined;
  return byDeclaration ?? macro ?? title ?? line.trim();
}

export function hasSkipMarker(code: string): boolean {
  return SKIP_MARKERS.some((marker) => marker.test(code));
}

/** Whether a skip is for some machines only, by its own line or the one before. */
export function isConditional(code: string, before: string): boolean {
  return !/\bonly\b/.test(code) && (CONDITION.test(code) || /^\s*if\b/.test(before));
}

/** Such as `npm test || true`, which no run can catch for as long as the tests pass. */
export function ignoresFailure(line: string): boolean {
  return IGNORES_FAILURE.test(line) && RUNS_TESTS.test(line) && !COMMENT.test(line);
}

/** The command of a line that ignores its failure. */
export function withoutIgnoring(line: string): string | undefined {
  const at = line.search(IGNORES_FAILURE);
  return at < 0 || COMMENT.test(line) ? undefined : line.slice(0, at).trim();
}

/** Whether tests start at this line of a source file: a Rust test module, or a case in one; vitest's; a doctest. */
export function startsInlineTests(path: string, line: string): boolean {
  if (path.endsWith('.rs')) return /\bmod \w*tests?\s*\{|#\[(\w+::)?test\b/.test(line);
  return /\.(py|ex)$/.test(path) ? /^\s*(>>>|iex>) /.test(line) : /if \(import\.meta\.vitest/.test(line);
}
