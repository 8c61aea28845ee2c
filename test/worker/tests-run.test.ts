import { expect, test } from 'vitest';
import { testTally } from '../../src/worker/checkout/tests-run.ts';

function ranNone(output: string) {
  const tally = testTally();
  tally.write(output);
  return tally.ranNone();
}

test.each([
  '# tests 1\n# pass 0\n# skipped 1',
  '1..0\n# Subtest: test/a.test.js\nok 1 - test/a.test.js\n1..1\n# pass 1',
  ' Test Files  1 skipped (1)\n\u001B[2m      Tests \u001B[22m 3 skipped (3)',
  'Test Suites: 1 skipped, 0 of 1 total\nTests:       3 skipped, 3 total',
  '  0 passing (1ms)',
  '======= 2 skipped, 5 deselected in 0.01s =======',
  'Ran 0 tests in 0.000s\n\nOK',
  '?   \tapp/cmd\t[no test files]\nok  \tapp\t0.002s [no tests to run]',
  'test result: ok. 0 passed; 0 failed; 0 ignored; 0 measured; 4 filtered out',
  '0 examples, 0 failures',
])('no test ran in %j', (output) => expect(ranNone(output)).toBe(true));

test.each([
  '',
  'usage: app [file]',
  '# pass 0\n# pass 2',
  '      Tests  1 passed | 3 skipped (4)',
  '1 passed, 2 skipped in 0.01s',
  'ok  \tapp/a\t0.002s [no tests to run]\nok  \tapp/b\t(cached)',
  `test result: ok. 1 passed; 0 failed\n${'test result: ok. 0 passed; 0 failed\n'.repeat(1000)}`,
])('a test ran, or it is no runner, in output %#', (output) => expect(ranNone(output)).toBe(false));
