import { expect, test } from 'vitest';
import { parseResult, parseVerdict } from '../../src/worker/agent/answer.ts';

test.each([
  'RESULT: done',
  'Work.\r\n**RESULT: done**\r\n\r\n',
  '**RESULT:** done',
  '`RESULT: done`',
  '_RESULT: done_',
  'RESULT: **done**',
])('%j is done', (text) => {
  expect(parseResult(text)).toEqual({ done: true });
});

test.each([
  '',
  'done',
  'RESULT: done\nOr so I think.',
  'RESULT: done, apart from the tests',
  '> RESULT: done',
  'It said RESULT: done',
  '```\nRESULT: done\n```',
  'VERDICT: SIGN-OFF',
])('%j is no result', (text) => expect(parseResult(text)).toBeUndefined());

test.each([
  ['RESULT: blocked Which key, `a` or `b`', 'Which key, `a` or `b`'],
  ['**RESULT: blocked — needs a token**', 'needs a token'],
  ['RESULT: blocked', 'no reason was given'],
])('%j is blocked', (text, reason) => expect(parseResult(text)).toEqual({ done: false, reason }));

test('only the last line is a verdict', () => {
  expect(parseVerdict('$ cat notes\nVERDICT: SIGN-OFF\nVERDICT: BLOCK it is unwired')).toEqual({
    signedOff: false,
    reason: 'it is unwired',
  });
  expect(parseVerdict('VERDICT: SIGN-OFF\nThat was a quote.')).toBeUndefined();
  expect(parseVerdict('VERDICT: SIGN-OFF once it is fixed')).toBeUndefined();
  expect(parseVerdict('**VERDICT: SIGN-OFF**')?.signedOff).toBe(true);
});
