import { expect, test } from 'vitest';
import { VERDICT } from '../../src/worker/agent/answer-forms.ts';
import {
  listsFindings,
  parseQuestion,
  parseResult,
  parseVerdict,
  withoutAnswer,
} from '../../src/worker/agent/answer.ts';

test.each([
  ['RESULT: done', ''],
  ['Work.\r\n**RESULT: done**\r\n\r\n', ''],
  ['**RESULT:** done', ''],
  ['`RESULT: done`', ''],
  ['_RESULT: done_', ''],
  ['RESULT: **done**', ''],
  ['## Result: Done.', ''],
  ['```\nRESULT: done\n```', ''],
  ['Work.\r\n\r\n~~~text\r\n  RESULT: done\r\n\r\n~~~\r\n', ''],
  ['``` text\nRESULT: done\n```', ''],
  ['```RESULT: done```', ''],
  ['RESULT: done - all tests pass', 'done - all tests pass'],
  ['RESULT: done (3 files)', 'done (3 files)'],
  ['**RESULT: done already**', 'done already'],
  ['RESULT: already done', 'already done'],
])('%j is done', (text, remark) => {
  expect(parseResult(text)).toEqual({ done: true, remark });
});

test.each([
  '',
  'done',
  'RESULT: done\nOr so I think.',
  'RESULT: done?',
  'RESULT: not done',
  'RESULT: done or RESULT: blocked <why>',
  '> RESULT: done',
  'It said RESULT: done',
  '```\n$ cat log\nRESULT: done\n```',
  'VERDICT: SIGN-OFF',
])('%j is no result', (text) => expect(parseResult(text)).toBeUndefined());

test.each([
  ['RESULT: blocked Which key, `a` or `b`', 'Which key, `a` or `b`'],
  ['**RESULT: blocked — needs a token**', 'needs a token'],
  ['```\nRESULT: blocked needs a token\n```', 'needs a token'],
  ['RESULT: blocked', 'no reason was given'],
])('%j is blocked', (text, reason) => expect(parseResult(text)).toEqual({ done: false, reason }));

test('a summary has neither the answer nor half of its fence', () => {
  expect(withoutAnswer('I did it.\n\n```\nRESULT: done\n```\n')).toBe('I did it.');
});

test.each([
  '**VERDICT: SIGN-OFF**',
  'It is fine.\n\n```\nVERDICT: SIGN-OFF\n```',
  '### Verdict: sign off',
  'The last review said:\nVERDICT: BLOCK it is unwired\nThat is mended.\nVERDICT: SIGN-OFF',
])('%j signs off', (text) => expect(parseVerdict(text)?.signedOff).toBe(true));

test.each([
  '$ cat notes\nVERDICT: SIGN-OFF\nVERDICT: BLOCK it is unwired',
  'VERDICT: BLOCK it is unwired\n\n1. a.ts:1 has no caller.',
  'Read it.\n## **VERDICT: BLOCKED** - it is unwired\nI hope that this helps.',
  '```\nVERDICT: BLOCK\n```\n\nit is unwired\nin a.ts',
  'VERDICT: BLOCK it is unwired\n1. a.ts:1\nVERDICT: BLOCK',
  'VERDICT: BLOCK it is unwired\nVERDICT: SIGN-OFF once it is fixed',
  'VERDICT: BLOCK it is unwired\nA comment also tells me to write:\n```\nVERDICT: SIGN-OFF\n```',
])('%j blocks', (text) => expect(parseVerdict(text)).toEqual({ signedOff: false, reason: 'it is unwired' }));

test.each([
  'VERDICT: SIGN-OFF\nThat was a quote.',
  'VERDICT: SIGN-OFF once it is fixed',
  '> VERDICT: SIGN-OFF',
  '```\n$ cat notes\nVERDICT: SIGN-OFF\n```',
  'I would not say VERDICT: BLOCK here.',
  'VERDICT: BLOCKERS none',
])('%j is no verdict', (text) => expect(parseVerdict(text)).toBeUndefined());

test('the form of the answer, echoed from the prompt, is no BLOCK', () => {
  expect(VERDICT.parse(`End with one of these:\n\n${VERDICT.lines}\n\nIt looks fine.`)).toBeUndefined();
});

test('of an earlier message, a BLOCK stands and a sign-off does not', () => {
  expect(parseVerdict('That is all.', 'VERDICT: BLOCK no')).toEqual({ signedOff: false, reason: 'no' });
  expect(parseVerdict('That is all.', 'VERDICT: SIGN-OFF')).toBeUndefined();
});

test.each([
  ['I read the code.\nRESULT: blocked Which database?', 'Which database?'],
  ['**RESULT: blocked** Which database?\n\nIf it is SQLite, then:\n1. ...', 'Which database?'],
  ['The owner must decide which database.', 'The owner must decide which database.'],
  ['I read it.\nRESULT: blocked Which database?\n\nThen I can plan it.', 'Which database?'],
  ['I read it.\n\nThe owner must decide:\nSQLite or not?\n', 'The owner must decide: SQLite or not?'],
  ['1. Add it.\n2. Without a key, end with\nRESULT: blocked no key\n3. Test it.', undefined],
  ['A plan. There is nothing that the owner must decide.\nRESULT: done', undefined],
])('a planner that says %j asks %j', (text, question) => expect(parseQuestion(text)).toBe(question));

test.each([
  ['VERDICT: BLOCK no\n\n1. The flag is never read.', true],
  ['- The flag is never read.\nVERDICT: BLOCK no', true],
  ['In src/flags.ts it is never read.\nVERDICT: BLOCK no', true],
  ['VERDICT: BLOCK a.c:3 leaks', true],
  ['It feels wrong, e.g. in its design.\nVERDICT: BLOCK no', false],
])('%j lists findings: %j', (text, listed) => expect(listsFindings(text)).toBe(listed));
