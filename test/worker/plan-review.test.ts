import { expect, test } from 'vitest';
import { remarksIn } from '../../src/worker/agent/plan-remarks.ts';
import { showPlan } from '../../src/worker/agent/show-plan.ts';

const TASKS = [
  { id: 'pay-online', title: 'Pay online' },
  { id: '1.2', title: 'Chart' },
  { id: 'T3', title: 'Export' },
];
const said = (reply: string) => remarksIn(reply, TASKS, ['ROADMAP.md', 'docs/more.md']);

test.each([
  'NOT-WORK: pay-online a hope',
  '- **NOT-WORK:** `pay-online` — a hope',
  '2. NOT WORK: Pay-Online: a hope',
  'Not-work: "Pay online" a hope\r',
])('%s withholds its task', (line) => {
  expect(said(`I read it.\n${line}\nVERDICT: BLOCK a wish`).remarks).toEqual([
    { kind: 'not-work', task: 'pay-online', text: 'a hope' },
  ]);
});

test('AFTER takes a list of earlier tasks, and no task that its reason names', () => {
  expect(said('AFTER: T3 1.2, pay-online\nAFTER: 1.2 pay-online T3 draws on both').remarks).toEqual([
    { kind: 'after', task: 'T3', on: '1.2' },
    { kind: 'after', task: 'T3', on: 'pay-online' },
    { kind: 'after', task: '1.2', on: 'pay-online' },
  ]);
});

test('MISSING names a line, with or without its file', () => {
  expect(said('MISSING: 12 the login\nMISSING: docs/more.md:3 the logout\nMISSING: a licence').remarks).toEqual([
    { kind: 'missing', file: 'ROADMAP.md', line: 12, text: 'the login' },
    { kind: 'missing', file: 'docs/more.md', line: 3, text: 'the logout' },
    { kind: 'missing', file: 'ROADMAP.md', line: 0, text: 'a licence' },
  ]);
});

test('prose, the form itself and quoted lines are no remarks, and an unknown id is reported', () => {
  const reply =
    'Question: is it right?\nMissing: a few tests\nQUESTION: none\nAFTER: <id> <earlier id>\n3| NOT-WORK: T3 no';
  expect(said(`${reply}\nNOT-WORK: pay a hope`)).toEqual({ remarks: [], unknown: ['NOT-WORK: pay a hope'] });
});

test('of a file that is too long, the tasks under review are shown with their heading, and the gaps are named', () => {
  const lines = Array.from({ length: 20_000 }, (_, n) => `Some prose on line ${n + 1}`);
  Object.assign(lines, { 15_000: '## Learning goals', 18_999: '- [ ] Pay' });
  const task = { id: 'pay', title: 'Pay', file: 'A.md', line: 19_000, status: 'open' as const, dependsOn: [] };
  const shown = showPlan(new Map([['A.md', lines.join('\n')]]), [{ ...task, asked: { text: '- [ ] Pay', notes: [] } }]);
  expect(shown).toContain('15001| ## Learning goals\n[lines 15002 to 18999 are not shown');
  expect(shown).toContain('19000| - [ ] Pay');
  expect(shown.length).toBeLessThan(61_000);
});
