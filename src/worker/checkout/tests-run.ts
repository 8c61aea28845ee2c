import { anyOf, printable } from '../../model/text/text.ts';
import { lineSplitter } from '../../os/lines.ts';

/** How runners say that they ran nothing, in a whole run or in one package of it. They exit 0 all the same. */
const NONE = anyOf(
  /^(#|ℹ) pass 0$|^1\.\.0\b/, // node:test, TAP
  /^Tests:? +(\d+ (skipped|todo)[ ,|]*)+(\(\d+\)|\d+ total)$|^No test(s| files) found|^0 pass(ing)?\b/, // vitest, Jest, Mocha, Bun
  /^[= ]*(no tests ran|(\d+ (skipped|deselected|warnings?),? )+)\s*in [\d.]+s|^Ran 0 tests/, // pytest, unittest
  /\[no test(s to run| files)\]$|^--- SKIP: /, // Go
  /^test result: ok\. 0 passed/, // Rust
  /^No tests (were found|executed)|^No test (matches|is available)/, // CTest, PHPUnit, .NET
  /\] No tests to run|^\[ +PASSED +\] 0 tests/, // Maven, GoogleTest
);

const SOME = anyOf(/\b[1-9]\d* pass(ed|ing)?\b/, /^--- PASS: |\bPassed: +[1-9]|^\[ +PASSED +\] [1-9]|% tests passed/);

/** Summaries whose total includes the tests that were left out: RSpec, ExUnit, Minitest, Maven, PHPUnit. */
const TOTAL = /^(\d+) (?:examples?|tests?|runs),|\bTests run: (\d+),|^Tests: (\d+), Assertions/;
const LEFT_OUT = /, (?:(\d+) (?:pending|skipped|skips|excluded)|(?:Skipped|Incomplete): (\d+))/g;

const NODE_FILTER = /--test-(name-pattern|skip-pattern|only)\b/;

/** Reads a command's output as it comes, to tell whether it is a test runner's that ran no test. */
export function testTally(command = ''): { write: (text: string) => void; ranNone: () => boolean } {
  const seen = { none: false, some: false, goSkips: false };
  const node = { passes: 0, files: 0, filtered: NODE_FILTER.test(command) };
  const unittest = { ran: 0, skipped: 0, passed: false };
  const lines = lineSplitter((raw) => {
    const line = printable(raw).trim().slice(0, 500);
    seen.goSkips ||= line.startsWith('--- SKIP: ');
    // From Node 22 on, a file in which the filter left no test counts as one that passed. The spec reporter prints the
    // same for a script of plain assertions, so only the filter tells them apart. npm and make echo it.
    node.filtered ||= NODE_FILTER.test(line);
    if (/^(ok \d+ -|✔) \S+\.[cm]?[jt]sx?( \([\d.]+ms\))?$/.test(line) && (seen.none || node.filtered)) node.files++;
    node.passes += Number(/^(?:#|ℹ) pass (\d+)$/.exec(line)?.[1] ?? 0);
    unittest.ran += Number(/^Ran (\d+) tests? in/.exec(line)?.[1] ?? 0);
    unittest.skipped += Number(/^OK \(skipped=(\d+)/.exec(line)?.[1] ?? 0);
    // A skipped class or subtest is counted as skipped and not as run, so the sums can hide a pass.
    unittest.passed ||= /^[sx]*\.[.sx]*$| \.\.\. ok$/.test(line);
    const total = TOTAL.exec(line);
    if (total) seen[countIn(total) > sum([...line.matchAll(LEFT_OUT)].map(countIn)) ? 'some' : 'none'] = true;
    else if (NONE.test(line)) seen.none = true;
    else if (/^ok\s+\S+\s+([\d.]+s|\(cached\))/.test(line)) seen.some ||= !seen.goSkips;
    else seen.some ||= SOME.test(line) && !/^Test (Files|Suites)/.test(line);
  });
  return {
    write: (text) => lines.write(text),
    ranNone() {
      lines.end();
      const none = seen.none || node.files > 0 || unittest.skipped > 0;
      const byUnittest = unittest.ran > (unittest.passed ? 0 : unittest.skipped);
      return none && !seen.some && !byUnittest && node.passes <= node.files;
    },
  };
}

/** The number in whichever group has matched. */
function countIn([, ...groups]: RegExpMatchArray): number {
  return Number(groups.find(Boolean));
}

function sum(counts: number[]): number {
  return counts.reduce((total, count) => total + count, 0);
}
