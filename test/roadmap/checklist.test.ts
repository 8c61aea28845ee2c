import { describe, expect, test } from 'vitest';
import { InputError } from '../../src/model/errors.ts';
import { readRoadmap } from '../../src/roadmap/index.ts';
import { filesOf, graphOf, marked, read } from './support.ts';

async function only(text: string) {
  const { tasks } = await read(text);
  expect(tasks).toHaveLength(1);
  return tasks[0]!;
}

describe('ids', () => {
  test.each([
    ['T2: Rate-limit', 'T2', 'Rate-limit'],
    ['**DUR-4.b — Offload** · P0 · Deps: —', 'DUR-4.b', 'Offload'],
    ['pkg94 Guard the build', 'pkg94', 'Guard the build'],
    ['**1. Title**', '1', 'Title'],
    ['[API-7] Paging', 'API-7', 'Paging'],
    ['Task 3: Paging', '3', 'Paging'],
    ['Paging\n  - **ID**: paging-api', 'paging-api', 'Paging'],
    ['OAuth2 login', 'oauth2-login', 'OAuth2 login'],
    ['UTF-8 names', 'utf-8-names', 'UTF-8 names'],
    ['i18n: Menus', 'i18n-menus', 'i18n: Menus'],
    ['ID: TASK-001 | Paging | Dep: -', 'TASK-001', 'Paging'],
    ['404 page', '404-page', '404 page'],
    ['Добавить поиск (docs)', 'добавить-поиск', 'Добавить поиск'],
    ['検索を追加', '検索を追加', '検索を追加'],
    ['__proto__: x', 'proto-x', '__proto__: x'],
  ])('%j', async (line, id, title) => {
    expect(await only(`- [ ] ${line}`)).toMatchObject({ id, title });
  });

  test('one title under two headings is two tasks, and under one it is a duplicate', async () => {
    const { tasks } = await read('## A\n- [ ] Add tests\n## B\n- [ ] Add tests\n## C\n- [ ] Ship\n- [ ] Ship\n');
    expect(new Set(tasks.map((task) => task.id)).size).toBe(4);
    expect(tasks.map((task) => task.problem !== undefined)).toEqual([false, false, true, true]);
  });

  test('a later source is renamed where ids collide, and may refer to an earlier one', async () => {
    const files = filesOf({ 'a.md': '- [ ] T1: a\n- [ ] A9: z', 'b.md': '- [ ] T1: b\n- [ ] T2: c (after: T1, A9)' });
    const roadmap = await readRoadmap([{ path: './a.md' }, { path: 'b.md' }], files);
    expect(graphOf(roadmap)).toEqual({ T1: [], A9: [], 'b:T1': [], 'b:T2': ['b:T1', 'A9'] });
  });
});

describe('dependencies', () => {
  test.each([
    ' (after: T1, T2)',
    ' (AFTER: t1; t2)',
    ' (after: T1 and T2)',
    ' (after T1, T2)',
    ' (after: 1, 2)',
    ' (after: T1-T2)',
    ' (after: one, two)',
    ' [depends on T1, T2]',
    ' · P1 · Deps: T1, T2 `[design-gate]`',
    ' `depends:[T1,T2]`',
    ' blocked-by:T1,T2 #seo',
    '\n  that wraps (after: T1, T2)',
    '\n  - **Blocked by**: T1, T2 (for its data)',
    '\n  - _Depends: T1, T2_',
    '\n  - Depends on:\n    - T1\n    - T2',
    '\n\n## Dependencies\n- T3 depends on Tasks 1–2',
  ])('%j', async (tag) => {
    const roadmap = await read(`- [ ] T1: One\n- [ ] T2: Two\n- [ ] T3: Three${tag}\n`);
    expect(graphOf(roadmap)).toEqual({ T1: [], T2: [], T3: ['T1', 'T2'] });
    expect(roadmap.problems).toEqual([]);
  });

  test.each([
    ' (after 5 retries)',
    ' like `(after: 9)`',
    '\n  > After this: it works',
    ' · Deps: —',
    '\n  - Before: slow\n  - After: fast',
    '\n  - Deps: none',
  ])('%j names none', async (tag) => {
    const task = await only(`- [ ] T1: Give up${tag}`);
    expect([task.dependsOn, task.problem]).toEqual([[], undefined]);
  });

  test('a split task stands for its parts, a step for its task, and a phase for its tasks', async () => {
    const roadmap = await read(
      '## Phase 1\n- [ ] DUR-2.a: a\n- [ ] DUR-2.b: b\n  - [ ] DUR-2.b.1: step\n- [ ] DUR-20: c\n' +
        '- [ ] X1: d (after: DUR-2)\n## Phase 2\n**Depends on**: Phase 01\n\n- [ ] X2: e\n## More\n- [ ] X3: f (after: DUR-2.b.1)',
    );
    expect(graphOf(roadmap)).toMatchObject({
      X1: ['DUR-2.a', 'DUR-2.b'],
      X2: ['DUR-2.a', 'DUR-2.b', 'DUR-20', 'X1'],
      X3: ['DUR-2.b'],
    });
  });

  test('a fault blocks its own tasks, with the line, and never a finished one', async () => {
    const { tasks, problems } = await read(
      [
        '- [ ] T1: a (after: T2)',
        '- [ ] T2: b (after: T1)',
        '- [ ] T3: c (after: T99)',
        '- [ ] T4: d',
        '- [ ] T4: e',
        '- [ ] T5: f (after: T5)',
        '- [?] T6: g',
        '- [x] T7: h (after: T99)',
        '- [ ] T8: i (after: T1)',
      ].join('\n'),
    );
    expect(problems.map((problem) => problem.line)).toEqual([1, 2, 3, 4, 5, 6, 7]);
    expect(tasks[2]?.problem).toMatch(/^ROADMAP.md:3: .*T99/);
    expect(tasks.filter((task) => !task.problem).map((task) => task.id)).toEqual(['T7', 'T8']);
  });

  test('a chain of 10,000 is read, and so is the cycle that closes it', async () => {
    const lines = Array.from({ length: 10_000 }, (_, n) => `- [ ] T${n}: x (after: T${(n + 1) % 10_000})`);
    expect((await read(lines.join('\n'))).problems).toHaveLength(10_000);
  });
});

test('acceptance, proofs, files, tags, context and ground rules reach the task', async () => {
  const task = await only(`# Plan
Never break the API.

## High priority
- **parser**
  - [ ] T1: Tokens (Hardware)
    - Done when: it parses
      long files
    - Proof: \`npm test\`
    - Proof: \`npm run drill\` prints ok
    - Run: make check
    - Run: \`pytest new_test.py\`
    - Expected: FAIL
    - Files: \`src/a.ts:40\`, \`lib/\`
`);
  expect(task).toMatchObject({ line: 6, priority: 1, hardware: true, docs: false, files: ['src/a.ts', 'lib/'] });
  expect(task.acceptance).toEqual(['it parses long files']);
  expect(task.proofs.map((proof) => proof.command)).toEqual(['npm test', undefined, 'make check', undefined]);
  expect(task.text).toContain('Plan > High priority > parser');
  expect(task.groundRules).toContain('Never break the API.');
  expect(task.groundRules).not.toContain('Tokens');
});

test('samples and criteria are not tasks, and optional work is skipped', async () => {
  const { tasks } = await read(`\`\`\`
- [ ] fenced
\`\`\`
<!--
- [ ] commented
-->
- [link](x) and \`- [ ] inline\`

<details>
- [ ] Folded
</details>

## Deferred rendering
- [ ] Optional cache
- [-] Declined
- [ ] ~~Struck~~
- [ ] Extra (optional)

**Acceptance criteria:**
- [ ] labelled
## Success Criteria
- [ ] fast
## Future work
- [ ] Later
`);
  expect(tasks.map((task) => `${task.id} ${task.status}`)).toEqual([
    'folded open',
    'optional-cache open',
    'declined skipped',
    'struck skipped',
    'extra-optional skipped',
    'later skipped',
  ]);
});

test('a fence that never ends is reported, because it hides tasks', async () => {
  const { problems } = await read('- [ ] a\n\n```\n- [ ] b\n');
  expect(problems).toMatchObject([{ line: 3, message: expect.stringContaining('never ends') }]);
});

describe('headings as tasks', () => {
  test('their boxes are steps, and marking ticks them all', async () => {
    const text = '### Task 1: A\n- [x] a\n- [ ] b\n### Task 2: B\n- [ ] c\n';
    expect(graphOf(await read(text))).toEqual({ 1: [], 2: ['1'] });
    expect(await marked(text, ['1'])).toBe(text.replace('[ ] b', '[x] b'));
  });

  test('one without a box is given a ticked one', async () => {
    const text = await marked('## Task 1: A\nDo it.\n## Task 2: B\nThen this.\n', ['1']);
    expect(text).toContain('## [x] Task 1: A');
    expect((await read(text)).tasks.map((task) => task.status)).toEqual(['done', 'open']);
  });

  test('a box that only sums up a phase with boxes of its own is no task', async () => {
    const { tasks } = await read(
      '- [ ] **Phase 1: A**\n- [ ] **Phase 2: B**\n### Phase 1: A\n- [ ] Plan one\n### Phase 2: B\nGoal: b\n',
    );
    expect(tasks.map((task) => task.title)).toEqual(['Phase 2: B', 'Plan one']);
    expect(tasks[0]?.text).toContain('Goal: b');
  });
});

test('the fingerprint follows the wording alone', async () => {
  const print = async (text: string) => (await read(text)).tasks.at(-1)?.fingerprint;
  const original = await print('- [ ] T1: a\n  - [ ] step\n  - Done when: b\n');
  expect(await print('- [ ] T0: z\r\n* [x] T1: a\r\n  * [x] step\r\n  * Done when: b\r\n  * Evidence: ran\r\n')).toBe(
    original,
  );
  expect(await print('- [ ] T1: a\n  - [ ] step\n  - Done when: c\n')).not.toBe(original);
});

describe('refusals', () => {
  const nested = (depth: number) => Array.from({ length: depth }, (_, n) => `${'  '.repeat(n)}- [ ] x`).join('\n');

  test('32 levels are read', async () => {
    expect((await read(nested(32))).tasks).toHaveLength(1);
  });

  test.each([
    ['33 levels', () => nested(33), /ROADMAP.md:33: .*32 levels/],
    ['quotes without end', () => '>'.repeat(5000), /32 levels/],
    ['too many tasks', () => '- [ ] x\n'.repeat(50_001), /50,000 tasks/],
    ['far too many tasks', () => '- [ ] x\n'.repeat(2_000_000), /50,000 tasks/],
    ['too many bytes', () => new Uint8Array(20 * 1024 * 1024 + 1), /20 MB/],
    ['a binary file', () => Uint8Array.of(0x89, 0x50, 0, 0, 0, 1), /is not UTF-8 text/],
  ])('%s', async (_, content, message) => {
    const reading = read(content());
    await expect(reading).rejects.toThrow(InputError);
    await expect(reading).rejects.toThrow(message);
  });

  test('a missing file', async () => {
    await expect(readRoadmap([{ path: 'PLAN.md' }], new Map())).rejects.toThrow(/PLAN.md: there is no such roadmap/);
  });
});
