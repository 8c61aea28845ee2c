import { expect, test } from 'vitest';
import { readRoadmap } from '../../src/roadmap/index.ts';
import { filesOf, graphOf, read } from './support.ts';

test.each([
  ' (after: T1,\n  T2)',
  ' · Deps: T1,\n  T2',
  ' wraps onto the\n  README line (after: T1, T2)',
  '\n  - (after: T1, T2)',
  '\n  - Depends on T1 and T2.',
  ' — blocked by T1, T2',
  ' (hardware; after: T1, T2)',
  ' (after: T1, T2, Hardware)',
])('%j loses no prerequisite', async (tag) => {
  const roadmap = await read(`- [ ] T1: One\n- [ ] T2: Two\n- [ ] T3: Three${tag}\n`);
  expect(graphOf(roadmap)).toEqual({ T1: [], T2: [], T3: ['T1', 'T2'] });
  expect(roadmap.problems).toEqual([]);
  expect(roadmap.tasks[2]?.hardware).toBe(/hardware/i.test(tag));
});

test.each([
  'Handle CANCELLED, FAILED and DONE orders',
  'Add the states PENDING, DEFERRED, DONE',
  'Set the state to CANCELLED',
  'Add an (optional) timeout',
  'Update deps: bump lodash',
  'Mock the code that depends on S3',
])('%j is an open task with that title', async (title) => {
  const { tasks } = await read(`- [ ] ${title}\n`);
  expect(tasks).toMatchObject([{ title, status: 'open', dependsOn: [] }]);
  expect(tasks[0]?.problem).toBeUndefined();
});

test.each([
  ['- [ ] Cache - CANCELLED', 'skipped'],
  ['- [ ] T1 (optional) add a cache', 'skipped'],
  ['- [ ] ~~Cache~~ no longer needed', 'skipped'],
  ['## Out of scope for v1\n- [ ] Cache', 'skipped'],
  ['## Future roadmap\n- [ ] Cache', 'skipped'],
  ['## Backlog (deferred to v2)\n- [ ] Cache', 'skipped'],
  ['## Tests for Story 1 (OPTIONAL - only if tests requested)\n- [ ] T010 [US1] Test it', 'open'],
  ['## Phase 7: Validate success criteria\n- [ ] T050 Measure it', 'open'],
  ['## 2. Acceptance criteria\n- [ ] 2.1 Write the test', 'open'],
  ['## Success criteria\n### Tasks\n- [ ] Cache', 'open'],
  ['## Success criteria for the MVP\n- [ ] Fast', undefined],
  ['## Acceptance\n- [ ] Fast', undefined],
  ['## Success criteria\n### Functional\n- [ ] Fast', undefined],
])('the box in %j is %s', async (text, status) => {
  expect((await read(text)).tasks[0]?.status).toBe(status);
});

test('an id may name its milestone', async () => {
  const roadmap = await read('- [ ] M1-T1: One\n- [ ] **M1-T2 — Two** (after: M1-T1)\n');
  expect(graphOf(roadmap)).toEqual({ 'M1-T1': [], 'M1-T2': ['M1-T1'] });
});

test('a report written in haste loses no package, tier or prerequisite', async () => {
  const spec = (status: string, needs = 'none') => `# Title\n\n**Status:** ${status}\n**Depends on:** ${needs}\n`;
  const files = filesOf({
    'NEXT_STAGE_REPORT.md': '## 2. Set\n- pkg1\n- Finish **pkg2** first\n- pkg3\n- pkg4\n**Not this phase:**\n- pkg5\n',
    'packages/pkg1.md': spec('done (PR #3: slow, but right)'),
    'packages/pkg2.md': spec('open'),
    'packages/pkg3.md': spec('open', 'pkg2 is required and pkg5 recommended'),
    'packages/pkg4.md': spec('open', 'pkg1–pkg3'),
    'packages/pkg5.md': spec('open'),
  });
  const roadmap = await readRoadmap([{ path: 'NEXT_STAGE_REPORT.md' }], files);
  expect(roadmap.tasks.map((task) => task.status)).toEqual(['done', 'open', 'open', 'open', 'skipped']);
  expect(graphOf(roadmap)).toMatchObject({ pkg3: ['pkg2'], pkg4: ['pkg1', 'pkg2', 'pkg3'] });
  expect(roadmap.problems).toEqual([]);
});

test('capital letters before a colon are an id', async () => {
  const roadmap = await read('- [ ] A: One\n- [ ] **B:** Two (after: A)\n- [ ] **AB**: Three\n  - After: A, B\n');
  expect(graphOf(roadmap)).toEqual({ A: [], B: ['A'], AB: ['A', 'B'] });
  expect(roadmap.tasks.map(({ title }) => title)).toEqual(['One', 'Two', 'Three']);
});

test('a topic is no id, unless a task refers to it', async () => {
  const roadmap = await read(
    '- [ ] UI: One\n- [ ] GC: Two\n- [ ] GC: Three\n- [ ] DB: Four\n- [ ] T5: Five (after: DB)\n',
  );
  expect(graphOf(roadmap)).toEqual({ 'ui-one': [], 'gc-two': [], 'gc-three': [], DB: [], T5: ['DB'] });
});

test('a bracket that names no rank leaves the priority alone', async () => {
  expect((await read('- [ ] T1: Export (P1) (customer priority)\n')).tasks).toMatchObject([{ priority: 1 }]);
});

test.each([
  [
    'ralph',
    'prd.json',
    JSON.stringify({ userStories: [{ id: 'US-1', title: 'A', passes: false, labels: ['Hardware'] }] }),
  ],
  ['backlog-md', 'backlog/tasks/task-1 - A.md', '---\nid: task-1\ntitle: A\nstatus: To Do\nlabels: [Hardware]\n---\n'],
] as const)('a label of %s asks for the hardware in any case', async (format, path, text) => {
  expect((await read(text, path, { format })).tasks).toMatchObject([{ hardware: true }]);
});
