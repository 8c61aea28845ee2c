import { expect, test } from 'vitest';
import { graphOf, marked, read } from './support.ts';

const lines = (...all: string[]) => `${all.join('\n')}\n`;

test.each([
  ['## Phase 1\n### 1.1 Store\n- [ ] T1: A\n### 1.2 API\n- [ ] T2: B\n'],
  ['## v2\n- [x] T3: C\n## v1\n### 1. Store\n- [ ] T1: A\n### 2. API\n- [ ] T2: B\n'],
  ['## A) Store\n- [ ] T1: A\n## B) API\n- [ ] T2: B\n'],
])('the numbered or lettered parts of %j follow each other', async (text) =>
  expect(graphOf(await read(text))).toMatchObject({ T1: [], T2: ['T1'] }),
);

test.each([
  ['- [ ] TASK-01: A\n- [ ] TASK-02: B\n', { 'TASK-01': [], 'TASK-02': ['TASK-01'] }],
  ['## Milestones\n### M1 — A\nSave.\n### M2 — B\nLoad.\n', { M1: [], M2: ['M1'] }],
  ['- [ ] UI-1: A\n- [ ] UI-2: B\n- [ ] UI-3: C (after: UI-1〜2)\n', { 'UI-3': ['UI-1', 'UI-2'] }],
])('%j is ordered', async (text, graph) => expect(graphOf(await read(text))).toMatchObject(graph));

test('loose boxes after phases that have none are conditions, also once a phase and a box are marked', async () => {
  const text = lines('## Phase 1: A', 'Save.', '## Phase 2: B', 'Load.', '## Going live', '- [ ] Keys are set');
  const later = (await marked(text, ['phase-1'])).replace('[ ]', '[x]');
  expect((await read(text)).problems).toMatchObject([{ line: 6 }]);
  for (const plan of [text, later]) expect(Object.keys(graphOf(await read(plan)))).toEqual(['phase-1', 'phase-2']);
});

test('headings that say when they are done are the tasks of their phase', async () => {
  const part = (name: string) => [`### ${name}`, 'Done when: it works', ''];
  const text = lines('## Phase 1', ...part('Save'), ...part('Load'), '## Phase 2', ...part('Find'), ...part('Sort'));
  const graph = { save: [], load: [], find: ['save', 'load'], sort: ['save', 'load'] };
  expect(graphOf(await read(text))).toEqual(graph);
  expect(Object.keys(graphOf(await read(await marked(text, ['save']))))).toEqual(Object.keys(graph));
});

test('a note after a bold label does not hide the label', async () => {
  const text = lines('## Phase 1', '**Depends on**: none', '**Success Criteria** (all true):', '  1. It saves');
  expect(await read(text)).toMatchObject({ tasks: [{ acceptance: ['It saves'], dependsOn: [] }], problems: [] });
});

test.each([
  ['a box in bold', '- [ ] A\n\n1. **[ ] Load**\n', [3]],
  ['a drawn box', '- [ ] A\n\n## More\n☐ Load\n', [4]],
  ['progress that is kept in code', '```\n1.1 [x] Save\n```\n## Task 1: A\n## Task 2: B\n', [2]],
  ['a numbered item beside those that hold tasks', '1. Store\n   - [ ] A\n2. Search\n', [3]],
  ['nothing of a legend', '⬜ Not started\n\n- `[ ]` is for us\n\n## Work\n- [ ] A\n', []],
])('%s is reported as left out', async (_name, text, at) =>
  expect((await read(text)).problems.map(({ line }) => line)).toEqual(at),
);

test('a box needs no bullet, but a legend is none', async () => {
  const text = lines('[ ] Not started', '', '[x] Save the notes', '[ ] Load the notes', '', '- [ ] Find');
  const { tasks, problems } = await read(text);
  expect([tasks.map(({ status }) => status), problems]).toEqual([['done', 'open', 'open'], []]);
  expect(await marked(text, ['load-the-notes'])).toBe(text.replace('[ ] Load', '[x] Load'));
});

test.each([
  ['## Phase 3\n- [ ] 03-01: A\n- [ ] 03-02: B\n', { '03-01': [], '03-02': ['03-01'] }],
  ['Wave 1\n- [ ] 03-01: A\n- [ ] 03-02: B\n', { '03-01': [], '03-02': [] }],
  ['| # | Milestone |\n|-|-|\n| M1 | Save |\n| M2 | Load |\n', { M1: [], M2: ['M1'] }],
  ['| Phase | Task |\n|-|-|\n| 1 | Save |\n| | Load |\n| 2 | Find |\n', { save: [], load: [], find: ['save', 'load'] }],
])('the numbers in %j give the order', async (text, graph) => expect(graphOf(await read(text))).toEqual(graph));

test('a table of phases beside a table of tasks only sums it up', async () => {
  const text = lines('| Phase | Status |', '|-|-|', '| Store | Open |', '', '| Task | Status |', '|-|-|', '| Save | |');
  expect(graphOf(await read(text))).toEqual({ save: [] });
});

test('a section that counts under any word can be a prerequisite', async () => {
  const feature = (n: number, needs: string) => [`## Feature ${n}`, `- [ ] T${n}: A`, '', `**Depends on**: ${needs}`];
  const text = lines(...feature(1, 'none'), ...feature(2, 'Feature 1'), ...feature(3, 'Features 1, 2'));
  expect(graphOf(await read(text))).toEqual({ T1: [], T2: ['T1'], T3: ['T1', 'T2'] });
});

test('a numbered list under "Tasks" is the work, in order, also once an item is marked', async () => {
  const text = lines('## Rules', '1. Be brief', '2. Test', '## Tasks', '1. Save', '2. Load', '3. Find');
  const later = await marked(text, ['save']);
  expect(later).toBe(text.replace('1. Save', '1. [x] Save'));
  for (const plan of [text, later])
    expect(graphOf(await read(plan))).toEqual({ save: [], load: ['save'], find: ['load'] });
});

test('rows take their ids from a first column of any name, and are done under "Done"', async () => {
  const table = (row: string) => ['| Ref | Task |', '|-|-|', row];
  const { tasks } = await read(lines('## Done', ...table('| N-1 | Save |'), '## Next', ...table('| N-2 | Load |')));
  expect(tasks.map(({ id, status }) => `${id} ${status}`)).toEqual(['N-1 done', 'N-2 open']);
});

test.each([
  ['Add themes (future)', 'skipped'],
  ['Perform manual verification with a phone', 'skipped'],
  ['Manual review queue', 'open'],
])('"%s" is %s', async (title, status) => expect((await read(`- [ ] ${title}`)).tasks).toMatchObject([{ status }]));

test.each([
  ['a block at the end of a line', '- [ ] Save. Blocked: no disk yet\n', [1]],
  ['a box under "Constraints"', '## Constraints\n- [ ] No cookies\n## Work\n- [ ] Save\n', [2]],
  [
    'a table with more stages',
    '| Stage | Status |\n|-|-|\n| Save | Done |\n| Load | |\n## Stage 1 notes\nFine.\n',
    [1],
  ],
])('%s is reported', async (_name, text, at) =>
  expect((await read(text)).problems.map(({ line }) => line)).toEqual(at),
);

test('an overview with a status is no task beside the phases', async () => {
  const phase = (n: number) => [`## Phase ${n}`, 'Done when: it works'];
  const text = lines('# Notes', '## Overview', 'Status: Planning', ...phase(1), ...phase(2));
  expect(graphOf(await read(text))).toEqual({ 'phase-1': [], 'phase-2': ['phase-1'] });
});

test.each([
  ['(blocked: needs a new library)', true],
  ['[BLOCKED]', true],
  ['(blocked on the vendor)', true],
  ['(blocked users)', false],
])('a title with %s', async (bracket, isBlocked) => {
  const { tasks } = await read(`- [ ] T1: List them ${bracket}\n`);
  expect(tasks[0].problem !== undefined).toBe(isBlocked);
});

test('a stated prerequisite frees no numbered step that says nothing', async () => {
  const steps = ['Add', 'Fill', 'Document (after: Step 1)', 'Drop'].map(
    (title, at) => `### Step ${at + 1}: ${title}\n`,
  );
  expect(graphOf(await read(`# Plan\n\n${steps.join('\n')}`))).toEqual({ 1: [], 2: ['1'], 3: ['1'], 4: ['2', '3'] });
});

test.each(['Phase', 'Task'])('a deeper heading that repeats the number of its %s is a note in it', async (word) => {
  const { tasks } = await read(
    `# P\n\n## ${word} 1: Move\nAll.\n\n### ${word} 1 risk notes\nFew.\n\n## ${word} 2: Tidy\nUp.\n`,
  );
  expect(tasks.map(({ title }) => title)).toEqual(['Move', 'Tidy']);
});

test('boxes under a bullet that names a piece of work run in order, and those under a label do not', async () => {
  const plan =
    '- Harden the sync\n  - [ ] A1: Look\n  - [ ] A2: Mend\n- Small things:\n  - [ ] B1: One\n  - [ ] B2: Two\n';
  expect(graphOf(await read(plan))).toEqual({ A1: [], A2: ['A1'], B1: [], B2: [] });
});

test('a table of steps and tasks runs step after step', async () => {
  const table = (...steps: string[]) =>
    `| Step | Task |\n|---|---|\n${steps.map((step, at) => `| ${step} | Do ${'abc'[at]} |\n`).join('')}`;
  expect(graphOf(await read(table('1', '2', '3')))).toEqual({ 1: [], 2: ['1'], 3: ['2'] });
  expect(graphOf(await read(table('1', '1', '2')))).toEqual({ 'do-a': [], 'do-b': [], 'do-c': ['do-a', 'do-b'] });
  expect(await marked(table('1', '2'), ['2'])).toContain('| 2 | [x] Do b |');
});

test("Cursor's todos and a list of features run by their dependencies, where they state any", async () => {
  const todo = (id: string, status: string, more = '') =>
    `  - id: ${id}\n    content: Do ${id}\n    status: ${status}\n${more}`;
  const plan = `---\ntodos:\n${todo('a', 'pending')}${todo('b', 'cancelled')}${todo('c', 'pending')}${todo('d', 'pending', '    dependencies:\n      - a\n')}---\nUse tabs.\n`;
  const cursor = await read(plan, 'x.plan.md');
  expect(graphOf(cursor)).toEqual({ a: [], b: [], c: [], d: ['a'] });
  expect(cursor.tasks[1]).toMatchObject({ status: 'skipped', groundRules: 'Use tabs.', line: 6 });
  await expect(read(plan.replace('Do c', 'Do: c'), 'x.plan.md')).rejects.toThrow(/x.plan.md:10: .*quotes/);

  const features = [1, 2, 3].map((id) => ({ id, name: `F${id}`, passes: id === 1, dependencies: id === 3 ? [1] : [] }));
  expect(graphOf(await read(JSON.stringify({ features }), 'feature_list.json'))).toEqual({ 1: [], 2: [], 3: ['1'] });
});
