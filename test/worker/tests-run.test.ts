import { expect, test } from 'vitest';
import { testTally } from '../../src/worker/checkout/tests-run.ts';

function ranNone(output: string, command?: string) {
  const tally = testTally(command);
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
  '1 example, 0 failures, 1 pending',
  '3 tests, 0 failures, 2 excluded, 1 skipped',
  '1 runs, 0 assertions, 0 failures, 0 errors, 1 skips',
  '[WARNING] Tests run: 2, Failures: 0, Errors: 0, Skipped: 2',
  's\n------\nRan 1 test in 0.000s\n\nOK (skipped=1)',
])('no test ran in %j', (output) => expect(ranNone(output)).toBe(true));

test.each([
  '',
  'usage: app [file]',
  '# pass 0\n# pass 2',
  '2 examples, 0 failures, 1 pending',
  '1 test, 0 failures (3 excluded)',
  'Ran 2 tests in 0.000s\n\nOK (skipped=1)',
  's.\n------\nRan 1 test in 0.000s\n\nOK (skipped=1)',
  '      Tests  1 passed | 3 skipped (4)',
  '1 passed, 2 skipped in 0.01s',
  'ok  \tapp/a\t0.002s [no tests to run]\nok  \tapp/b\t(cached)',
  `test result: ok. 1 passed; 0 failed\n${'test result: ok. 0 passed; 0 failed\n'.repeat(1000)}`,
])('a test ran, or it is no runner, in output %#', (output) => expect(ranNone(output)).toBe(false));

test("under Node's spec reporter, a file that passes with a filter has run no test", () => {
  const output = '✔ a.test.mjs (338.59458ms)\nℹ tests 1\nℹ suites 0\nℹ pass 1\nℹ fail 0';
  const command = 'node --test --test-name-pattern=zz';
  expect(ranNone(output, command)).toBe(true);
  expect(ranNone(`> ${command}\n${output}`, 'npm run prove')).toBe(true);
  expect(ranNone(`✔ zz (1ms)\n${output.replace('pass 1', 'pass 2')}`, command)).toBe(false);
  expect(ranNone(output, 'node --test a.test.mjs')).toBe(false);
});
