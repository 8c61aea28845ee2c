import { expect, test } from 'vitest';
import { tampering } from '../../src/roadmap/index.ts';
import { filesOf } from './support.ts';

const ROADMAP = `# Plan

Status: 0/2 done

Never skip a test.

- [ ] T1: Parse (hardware)
  - [ ] lex
  - Done when: it parses
  - Proof: \`npm test\`
  Keep it pure.
  *Evidence:* —
- [ ] T2: Print (after: T1)
  - [ ] format
`;

function judge(from: string | RegExp, to: string) {
  const after = ROADMAP.replace(from, to);
  expect(after).not.toBe(ROADMAP);
  return tampering([{ path: 'R.md' }], filesOf({ 'R.md': ROADMAP }), filesOf({ 'R.md': after }), 'T1');
}

test.each([
  ['[ ] T1', '[x] T1'],
  ['[ ] lex', '[x] lex'],
  ['*Evidence:* —', '*Evidence:* 12 tests pass,\n  on Linux'],
  ['  - [ ] lex', '  - Evidence: ran it\n  - [ ] lex'],
  ['  - [ ] lex', '  - Note: uses a table\n  - [ ] lex'],
  ['*Evidence:* —', '*Evidence:* —\n  - Verification: 12 tests pass'],
  ['0/2', '1/2'],
  [/\n/g, '\r\n'],
])('%j may become %j', async (from, to) => {
  expect(await judge(from, to)).toEqual([]);
});

test.each([
  ['[ ] T2', '[x] T2', 'task T2 as done'],
  ['[ ] format', '[x] format', 'steps or the status of task T2'],
  ['[ ] T1', '[-] T1', 'task T1 as skipped'],
  ['it parses', 'it compiles', 'acceptance of task T1'],
  ['it parses', 'it parses\n    or at least compiles', 'acceptance of task T1'],
  ['npm test', 'true', 'proof of task T1'],
  [' (hardware)', '', 'tags of task T1'],
  [' (after: T1)', '', 'dependencies of task T2'],
  ['T2: Print', 'T2: Skip', 'title of task T2'],
  ['  - [ ] lex\n', '', 'a line of task T1'],
  ['  - [ ] format', '  - [ ] format\n  - Blocked: too hard', 'blocks task T2'],
  ['Never skip', 'Rarely skip', 'ground rule'],
  [/- \[ \] T2[^]*/, '', 'removes or renames task T2'],
  [/$/, '- [ ] T3: More\n', 'adds task T3'],
  ['# Plan', '# Plan\0', 'unreadable'],
])('%j may not become %j', async (from, to, sentence) => {
  expect(await judge(from, to)).toEqual([expect.stringContaining(sentence)]);
});
