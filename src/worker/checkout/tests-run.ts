import { printable } from '../../model/text/text.ts';
import { lineSplitter } from '../../os/lines.ts';

const anyOf = (...patterns: RegExp[]): RegExp => new RegExp(patterns.map(({ source }) => source).join('|'));

/** How runners say that they ran nothing, in a whole run or in one package of it. They exit 0 all the same. */
const NONE = anyOf(
  /^(#|ℹ) pass 0$|^1\.\.0\b/, // node:test, TAP
  /^Tests:? +(\d+ (skipped|todo)[ ,|]*)+(\(\d+\)|\d+ total)$|^No test(s| files) found|^0 pass(ing)?\b/, // vitest, Jest, Mocha, Bun
  /^[= ]*(no tests ran|(\d+ (skipped|deselected|warnings?),? )+)\s*in [\d.]+s|^Ran 0 tests/, // pytest, unittest
  /\[no test(s to run| files)\]$|^--- SKIP: /, // Go
  /^test result: ok\. 0 passed/, // Rust
  /^0 (examples|tests|runs),|^No tests (were found|executed)|^No test (matches|is available)/, // RSpec, ExUnit, CTest, PHPUnit, .NET
  /\bTests run: 0,|\] No tests to run|^\[ +PASSED +\] 0 tests/, // Maven, GoogleTest
);

const SOME = anyOf(
  /\b[1-9]\d* pass(ed|ing)?\b|^Ran [1-9]\d* tests? in|^[1-9]\d* (examples?|tests?|runs),/,
  /^--- PASS: |\bTests run: [1-9]|\bPassed: +[1-9]|^\[ +PASSED +\] [1-9]|% tests passed/,
);

/** Reads a command's output as it comes, to tell whether it is a test runner's that ran no test. */
export function testTally(): { write: (text: string) => void; ranNone: () => boolean } {
  const seen = { none: false, some: false, goSkips: false, nodePasses: 0 };
  const lines = lineSplitter((raw) => {
    const line = printable(raw).trim().slice(0, 500);
    seen.goSkips ||= line.startsWith('--- SKIP: ');
    // From Node 22 on, a file in which the filter left no test counts as one that passed.
    if (/^(ok \d+ -|✔) \S+\.[cm]?[jt]s( \([\d.]+ms\))?$/.test(line) && seen.none) seen.nodePasses--;
    seen.nodePasses += Number(/^(?:#|ℹ) pass (\d+)$/.exec(line)?.[1] ?? 0);
    if (NONE.test(line)) seen.none = true;
    else if (/^ok\s+\S+\s+([\d.]+s|\(cached\))/.test(line)) seen.some ||= !seen.goSkips;
    else seen.some ||= SOME.test(line) && !/^Test (Files|Suites)/.test(line);
  });
  return {
    write: (text) => lines.write(text),
    ranNone() {
      lines.end();
      return seen.none && !seen.some && seen.nodePasses <= 0;
    },
  };
}
