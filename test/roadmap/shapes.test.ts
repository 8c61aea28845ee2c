import { describe, expect, test } from 'vitest';
import { markDone, readRoadmap, tampering } from '../../src/roadmap/index.ts';
import { filesOf, graphOf, marked, read } from './support.ts';

const lines = (...all: string[]) => `${all.join('\n')}\n`;
const CHAIN = { 1: [], 2: ['1'], 3: ['2'] };

/** A plan, and each task's prerequisites. None of them has a problem. */
const PLANS: Record<string, [string, Record<string, string[]>]> = {
  'Task headings': [
    lines('### Task 1: A', '- [ ] a', '### Task 2: B', '#### Step 1: x', '- [ ] b', '### Task 3: C'),
    CHAIN,
  ],
  'Step headings, one with no box': [
    lines('## Step 1 - A', '- [ ] a', '## Step 2 - B', 'Write it.', '## Step 3 - C', '- [ ] c'),
    CHAIN,
  ],
  'headings in German': [lines('## Schritt 1: A', 'a', '## Schritt 2: B', 'b', '## Schritt 3: C', 'c'), CHAIN],
  'headings in Chinese': [
    lines('## 任务 1：甲', '- [ ] a', '## 任务2：乙', '- [ ] b', '## 任务 3 丙', '- [ ] c'),
    CHAIN,
  ],
  'numbered sections under Tasks': [
    lines('## Goal', 'g', '## Tasks', '### 1. A', 'a', '### 2. B', 'b', '### 3. C', 'c'),
    CHAIN,
  ],
  'Step boxes': [lines('- [ ] Step 1: A', '- [ ] Step 2: B', '- [ ] Step 3: C'), CHAIN],
  stories: [
    lines('## Epic 1: E', '### Story 1.1: A', 'a', '### Story 1.2: B', 'b', '## Epic 2: F', '### Story 2.1: C', 'c'),
    { 1.1: [], 1.2: ['1.1'], 2.1: ['1.2'] },
  ],
  'steps that count from 1 in each phase': [
    lines(
      '## Phase 1',
      '### Step 1: A',
      '- [ ] a',
      '### Step 2: B',
      '- [ ] b',
      '## Phase 2',
      '### Step 1: C',
      '- [ ] c',
    ),
    { 1.1: [], 1.2: ['1.1'], 2.1: ['1.2'] },
  ],
  'phases with no boxes': [
    lines('## Phase A: One', '- a', '## Phase B: Two', '- b'),
    { 'phase-a': [], 'phase-b': ['phase-a'] },
  ],
  phases: [
    lines('## Phase 1', '- [ ] T1: A', '- [ ] T2: B', '## Phase 2', '- [ ] T3: C', '## Chores', '- [ ] T4: D'),
    { T1: [], T2: [], T3: ['T1', 'T2'], T4: [] },
  ],
  'phases under a word that is not known': [
    lines('## Vaihe 1', '- [ ] T1: A', '## Vaihe 2', '- [ ] T2: B'),
    { T1: [], T2: ['T1'] },
  ],
  'phases in Chinese': [
    lines('## 第一阶段：甲', '- [ ] T1: A', '## 第二阶段：乙', '- [ ] T2: B'),
    { T1: [], T2: ['T1'] },
  ],
  'phases as bold lines': [
    lines('**Phase 1**', '- [ ] T1: A', '', '**Phase 2**', '- [ ] T2: B'),
    { T1: [], T2: ['T1'] },
  ],
  'releases that count down': [lines('## v2.0', '- [ ] T2: B', '## v1.1', '- [ ] T1: A'), { T2: ['T1'], T1: [] }],
  priorities: [lines('## Priority 1', '- [ ] T1: A', '## Priority 2', '- [ ] T2: B'), { T1: [], T2: [] }],
  'ids that only name': [lines('## BUG-UI-1: A', 'a', '## BUG-UI-2: B', 'b'), { 'BUG-UI-1': [], 'BUG-UI-2': [] }],
  'stated prerequisites, in place of the order': [
    lines('## Task 1: A', '## Task 2: B', '## Task 3: C', '**Size:** S · **Requires:** Task 1'),
    { 1: [], 2: ['1'], 3: ['1'] },
  ],
  'a "none" that frees a task': [lines('## Task 1: A', '## Task 2: B', 'Abhängigkeiten: keine'), { 1: [], 2: [] }],
  'one remark among many tasks': [
    lines(...[1, 2, 3, 4, 5, 6].map((n) => `## Task ${n}: A`), 'Depends on: Task 2'),
    { ...CHAIN, 4: ['3'], 5: ['4'], 6: ['2', '5'] },
  ],
  'fields in a table': [
    lines('## Task 1: A', '## Task 2: B', '## Task 3: C', '| | |', '|-|-|', '| Size | S |', '| Blocked by | Task 1 |'),
    { 1: [], 2: ['1'], 3: ['1'] },
  ],
  'a table of prerequisites': [
    lines(
      '- [ ] T1: A',
      '- [ ] T2: B',
      '- [ ] T3: C',
      '',
      '| Task | Depends on |',
      '|-|-|',
      '| T1 | - |',
      '| T3 | T1, T2 |',
    ),
    { T1: [], T2: [], T3: ['T1', 'T2'] },
  ],
  'arrows, drawn either way': [
    lines('- [ ] T1: A', '- [ ] T2: B', '- [ ] T3: C', '## Reihenfolge', 'T1 → T2', '', 'T3 --> T2'),
    { T1: [], T2: ['T1'], T3: ['T2'] },
  ],
  "a section's prerequisite, after its boxes": [
    lines('## DB-1: Store', '- [ ] DB-1.1: A', '## DB-2: Query', '- [ ] DB-2.1: B', '', '**Dépend de :** DB-1'),
    { 'DB-1.1': [], 'DB-2.1': ['DB-1.1'] },
  ],
  'a table of tasks': [
    lines(
      '| # | Task | Depends on | Status |',
      '|-|-|-|-|',
      '| 1 | A | — | todo |',
      '| 2 | B \\| b | 1 | ⬜ |',
      '| 3 | C | 2 | |',
    ),
    CHAIN,
  ],
  'tables with no status, under phases': [
    lines('## Phase 1', 'ID | Task', '-|-', 'T1 | A', '## Phase 2', 'ID | Task', '-|-', 'T2 | B'),
    { T1: [], T2: ['T1'] },
  ],
  'a closing list of conditions': [lines('- [ ] A', '## Pre-merge checklist', '- [ ] It builds'), { a: [] }],
  'a list that is called a checklist, and is all the work': [
    lines('# Release testing checklist', '- [ ] A'),
    { a: [] },
  ],
  'numbered boxes under any word': [
    lines('- [ ] Unit 1: A', '- [ ] Unit 2: B'),
    { 'unit-1-a': [], 'unit-2-b': ['unit-1-a'] },
  ],
  'boxes that only hold a quantity': [
    lines('- [ ] Add 2 tabs', '- [ ] Add 3 keys'),
    { 'add-2-tabs': [], 'add-3-keys': [] },
  ],
  'tasks that count, in phases that state their prerequisites': [
    lines(
      '## Phase 1',
      '### Task 1: A',
      '### Task 2: B',
      '## Phase 2',
      'Depends on: Phase 1',
      '### Task 3: C',
      '### Task 4: D',
    ),
    { ...CHAIN, 3: ['1', '2'], 4: ['1', '2', '3'] },
  ],
  'waves, in phases that state their prerequisites': [
    lines(
      '## Phase 1',
      '**Wave 1**',
      '- [ ] T1: A',
      '## Phase 2',
      'Depends on: Phase 1',
      '',
      '**Wave 1**',
      '- [ ] T2: B',
      '',
      '**Wave 2**',
      '- [ ] T3: C',
    ),
    { T1: [], T2: ['T1'], T3: ['T1', 'T2'] },
  ],
  'waves that count from 1 in each phase': [
    lines(
      '## Phase 1',
      '**Wave 1**',
      '- [ ] T1: A',
      '',
      '**Wave 2**',
      '- [ ] T2: B',
      '## Phase 2',
      '**Wave 1**',
      '- [ ] T3: C',
    ),
    { T1: [], T2: ['T1'], T3: ['T2'] },
  ],
  'a phase that says nothing, among others that do': [
    lines(
      '## Phase 1',
      '- [ ] T1: A',
      '## Phase 2',
      '- [ ] T2: B',
      '## Phase 3',
      'Depends on: Phase 1',
      '- [ ] T3: C',
      '## Phase 4',
      'Depends on: nothing',
      '- [ ] T4: D',
    ),
    { T1: [], T2: ['T1'], T3: ['T1'], T4: [] },
  ],
  'steps in the first phase only, and criteria by phase': [
    lines(
      '## Phase 1',
      '### Step 1: A',
      '### Step 2: B',
      '## Phase 2: Ship',
      'c',
      '## Success criteria by phase',
      '### Phase 1',
      '- [ ] It runs',
    ),
    { 1: [], 2: ['1'], 'phase-2': ['2'] },
  ],
  'headings with ids of their own form, and a status': [
    lines('# Phase 1', '## F001 — A', 'Status: open', '## F002 — B', 'Depends on: F001'),
    { F001: [], F002: ['F001'] },
  ],
  'a task that comes after all': [
    lines('- [ ] T1: A', '- [ ] T2: B', '- [ ] T3: C (after: all of the above)'),
    { T1: [], T2: [], T3: ['T1', 'T2'] },
  ],
  'a table of costs beside a table of tasks': [
    lines('| # | Tarefa | Status |', '|-|-|-|', '| 1 | A | Pendente |', '', '| Item | Cost |', '|-|-|', '| Rent | 9 |'),
    { 1: [] },
  ],
  'a feature that is called validation': [lines('- [ ] A', '## Validation', '- [ ] B'), { a: [], b: [] }],
};

describe.each(Object.entries(PLANS))('%s', (_name, [text, graph]) => {
  test('are read', async () => {
    const roadmap = await read(text);
    expect([graphOf(roadmap), roadmap.problems]).toEqual([graph, []]);
  });

  test('keep their ids and wording as each is marked', async () => {
    const { tasks } = await read(text);
    let now = text;
    for (const [index, { id }] of tasks.entries()) {
      const next = await marked(now, [id]);
      const files = [now, next].map((it) => filesOf({ 'ROADMAP.md': it }));
      expect(await tampering([{ path: 'ROADMAP.md' }], files[0]!, files[1]!, id)).toEqual([]);
      expect((await read(next)).tasks.map((task) => [task.id, task.fingerprint, task.status])).toEqual(
        tasks.map((task, at) => [task.id, task.fingerprint, at <= index ? 'done' : 'open']),
      );
      now = next;
    }
  });
});

test.each([
  ['a label that is not known', lines('- [ ] T1: A', '- [ ] T2: B', '  - Edellyttää: T1'), 3, 'so T2 waits for T1'],
  [
    'prose about the order',
    lines('- [ ] T1: A', '- [ ] T2: B', '## Järjestys', 'Ensin T1, sitten T2.'),
    4,
    'no order was read',
  ],
  ['a drawing', lines('- [ ] T1: A', '- [ ] T2: B', '## Order', '```', 'T1', '└── T2', '```'), 6, 'no order was read'],
  ['a phase with no box', lines('## Phase 1', '- [ ] A', '## Phase 2', '- Build B'), 3, 'has no task in it'],
  [
    'boxes beside task headings',
    lines('## Task 1: A', '- [ ] a', '## Task 2: B', '- [ ] b', '## Lopuksi', '- [ ] c'),
    6,
    'taken for a condition',
  ],
  [
    'a tick in a column that is not known',
    lines('| # | Built |', '|-|-|', '| T1 | ✅ |', '## T1: A', '## T2: B'),
    4,
    'a tick beside its name',
  ],
  ['a table beside boxes', lines('- [ ] A', '', '| Task | Status |', '|-|-|', '| B | todo |'), 3, 'looks like tasks'],
])('%s is reported', async (_name, text, line, words) => {
  expect((await read(text)).problems).toEqual([{ file: 'ROADMAP.md', line, message: expect.stringContaining(words) }]);
});

test('a document that is merely numbered has no tasks', async () => {
  const { tasks, problems } = await read(
    lines('# Design', '## 1. Goals', 'g', '## 2. Risks', '| Name | Size |', '|-|-|', '| a | 1 |'),
  );
  expect([tasks, problems[0]?.message]).toEqual([[], expect.stringContaining('No tasks were found')]);
});

test.each([
  [undefined, { T1: [], T2: [], T3: ['T1', 'T2'] }],
  ['tasks', { T1: [], T2: ['T1'], T3: ['T2'] }],
  ['none', { T1: [], T2: [], T3: [] }],
] as const)('sequence: %s', async (sequence, graph) => {
  const text = lines('## Phase 1', '- [ ] T1: A', '- [ ] T2: B', '## Phase 2', '- [ ] T3: C');
  expect(graphOf(await read(text, 'ROADMAP.md', { sequence }))).toEqual(graph);
});

test("sequence replaces a format's own order", async () => {
  const text = lines('## Phase 1', '- [ ] T001 A', '- [ ] T002 B', '## Phase 2', '- [ ] T003 C');
  expect(graphOf(await read(text, 'specs/a/tasks.md', { sequence: 'phases' }))).toEqual({
    T001: [],
    T002: [],
    T003: ['T001', 'T002'],
  });
});

test('one line says how the plan was read', async () => {
  const text = lines('## Task 1: A', '- [ ] a', '## Task 2: B', '- [ ] b', '## Success criteria', '- [ ] c', '- [ ] d');
  expect((await read(text)).reading).toBe('2 tasks from headings, in order; 2 boxes taken as conditions');
});

test("Conductor's tracks run side by side, each in order, and a person's check is skipped", async () => {
  const plan = lines(
    '## Phase 1: P',
    '- [ ] Task: A',
    "- [ ] Task: Conductor - User Manual Verification 'P'",
    '- [ ] Task: B',
  );
  const files = filesOf({ 'conductor/tracks/x/plan.md': plan, 'conductor/tracks/x/spec.md': '- [ ] It works\n' });
  const { tasks } = await readRoadmap([{ path: 'conductor/tracks' }], files);
  expect(tasks).toMatchObject([{ id: 'x:task-a' }, { status: 'skipped' }, { id: 'x:task-b', dependsOn: ['x:task-a'] }]);
});

test("a story's status is read from BMAD's sprint status, and marked there", async () => {
  const [epics, status] = ['out/planning-artifacts/epics.md', 'out/implementation-artifacts/sprint-status.yaml'];
  const yaml = lines(
    'development_status:',
    '  epic-1: in-progress',
    '  1-1-a: done',
    '  1-2-b: ready-for-dev # next',
    '  1-3-c: review',
  );
  const files = filesOf({ [epics]: lines('### Story 1.1: A', '### Story 1.2: B', '### Story 1.3: C'), [status]: yaml });
  expect((await readRoadmap([{ path: epics }], files)).tasks).toMatchObject([
    { status: 'done' },
    { status: 'open', line: 4 },
    { problem: expect.stringContaining('"review"') },
  ]);
  const changed = await markDone([{ path: epics }], files, ['1.2']);
  expect([...changed].map(([path, bytes]) => [path, Buffer.from(bytes).toString()])).toEqual([
    [status, yaml.replace('ready-for-dev', 'done')],
  ]);
});

test('a summary table keeps the status of tasks that have no box', async () => {
  const text = lines(
    '| Task | Status |',
    '|-|-|',
    '| A | Done |',
    '| B | Todo |',
    '## Task 1: A',
    'a',
    '## Task 2: B',
    'b',
  );
  expect((await read(text)).tasks.map(({ status }) => status)).toEqual(['done', 'open']);
});

test('a Beads export is refused with the way to use it', async () => {
  await expect(read('{"id":"a-1","issue_type":"task"}\n{"id":"a-2"}\n', 'issues.jsonl')).rejects.toThrow(
    /Beads.*command source/,
  );
});

test('a long run of blank lines moves no line number and no mark', async () => {
  const text = `- [ ] T1: A\n${'\n'.repeat(5000)}- [ ] T2: B\n`;
  expect((await read(text)).tasks.map(({ line }) => line)).toEqual([1, 5002]);
  expect(await marked(text, ['T2'])).toBe(text.replace('[ ] T2', '[x] T2'));
});

test.each([
  ['## Implementation Phase 1\n- [ ] T1: A\n## Implementation Phase 2\n- [ ] T2: B\n', ['T1']],
  ['## 1. Aim\n## 2. Work\n### 2.1 Store\n- [ ] T1: A\n### 2.2 API\n- [ ] T2: B\n', ['T1']],
  ['## API\n- [ ] T1: A\n## Client\nDepends on: the API (T1)\n- [ ] T2: B\n', ['T1']],
  ['- [ ] T1: A\n- [ ] T2: B. Requires T1 to be finished.\n', ['T1']],
  ['- [ ] T1: A\n- [ ] T2: B\n  Start once **T1** has landed.\n', ['T1']],
  ['- [ ] T1: A\n- [ ] T2: B, which does not wait for T1, and retries after 1 second\n', []],
])('the order in %j', async (text, needs) => expect(graphOf(await read(text))).toEqual({ T1: [], T2: needs }));

test('the fields that follow a bold, numbered box unindented are its own', async () => {
  const unit = (n: number) => [`- [ ] **Unit ${n}: A**`, '', '**Files:**', `- Create: \`src/${n}.ts\``, ''];
  const { tasks } = await read(lines(...unit(1), ...unit(2), '## Notes', 'Be brief.'));
  expect(tasks.map(({ files, groundRules }) => [files, groundRules])).toEqual([
    [['src/1.ts'], '## Notes\nBe brief.'],
    [['src/2.ts'], '## Notes\nBe brief.'],
  ]);
});

test.each(['Manual testing', 'Deferred: the phone app'])('numbered boxes under "%s" are skipped', async (heading) => {
  const { tasks } = await read(lines('## Future-proofing', '- [ ] T1: A', `## ${heading}`, '- [ ] T2: B'));
  expect(tasks.map(({ status }) => status)).toEqual(['open', 'skipped']);
});

test.each([
  ['Concluído', 'done'],
  ['✅ 已完成', 'done'],
  ['Offen', 'open'],
])('the status %s is %s', async (word, status) => {
  const { tasks, problems } = await read(lines('| Task | Status |', '|-|-|', `| A | ${word} |`));
  expect([tasks[0]?.status, problems]).toEqual([status, []]);
});

test('an agent may not make one task a part of another', async () => {
  const [before, after] = ['', '\n  - Split from: T3'].map((note) =>
    filesOf({ 'R.md': lines('- [ ] T1: A', `- [ ] T2: B${note}`, '- [ ] T3: C') }),
  );
  expect(await tampering([{ path: 'R.md' }], before!, after!, 'T1')).toEqual([
    'The change alters the dependencies of task T2.',
  ]);
});
