import iconv from 'iconv-lite';
import { describe, expect, test } from 'vitest';
import { withKnownMark } from '../../src/model/task.ts';
import { markDone, readRoadmap, tampering } from '../../src/roadmap/index.ts';
import { isRoadmapFile, wantedPaths } from '../../src/roadmap/paths.ts';
import { SAMPLES } from './samples.ts';
import { filesOf, graphOf, marked, read } from './support.ts';

const SAVED: Record<string, (text: string) => Uint8Array> = {
  'CRLF and a BOM': (text) => Buffer.from(`\uFEFF${text.replaceAll('\n', '\r\n')}`),
  'UTF-16': (text) => iconv.encode(text, 'utf-16le', { addBOM: true }),
  'UTF-16, big-endian': (text) => iconv.encode(text, 'utf-16be', { addBOM: true }),
};

describe.each(Object.entries(SAMPLES))('%s', (format, { source, files: texts, ids: [first, second] }) => {
  const files = filesOf(texts);

  test('is detected, can be forced, and asks for all its files', async () => {
    const roadmap = await readRoadmap([source], files);
    expect(graphOf(roadmap)).toEqual({ [first]: [], [second]: [first] });
    expect(roadmap.problems).toEqual([]);
    expect(await readRoadmap([{ ...source, format: format as keyof typeof SAMPLES }], files)).toEqual(roadmap);
    const wanted = wantedPaths([source]);
    const isLoaded = (path: string) =>
      wanted.some((it) => it === path || (path.startsWith(`${it}/`) && isRoadmapFile(path)));
    expect(Object.keys(texts).filter((path) => !isLoaded(path))).toEqual([]);
  });

  test.each([first, second])('marking %s changes its status alone, and is tampering for any other task', async (id) => {
    const before = await readRoadmap([source], files);
    const after = new Map([...files, ...(await markDone([source], files, [id]))]);
    const { tasks } = await readRoadmap([source], after);
    expect(tasks.filter((task) => task.status === 'done').map((task) => task.id)).toEqual([id]);
    expect(tasks.map((task) => task.fingerprint)).toEqual(before.tasks.map((task) => task.fingerprint));
    expect(await tampering([source], files, after, id)).toEqual([]);
    expect(await tampering([source], files, after, 'repair')).toEqual([expect.stringContaining(`task ${id} as done`)]);
    expect((await markDone([source], after, [id, 'absent'])).size).toBe(0);
  });

  test.each([first, second])('where %s carries its mark, that is the mark which the reader makes', async (id) => {
    const task = (await readRoadmap([source], files)).tasks.find((one) => one.id === id)!;
    const byReader = new Map([...files, ...(await markDone([source], files, [id]))]);
    expect(withKnownMark(files, task)).toEqual(task.mark && byReader);
    if (format === 'checklist') expect(task.mark).toBeDefined();
    const twice = new Map([[task.file, Buffer.concat([files.get(task.file)!, files.get(task.file)!])]]);
    expect(withKnownMark(twice, task)).toBeUndefined();
  });

  test('a reworded task is tampering', async () => {
    const after = filesOf(
      Object.fromEntries(
        Object.entries(texts).map(([path, text]) => [path, text.replace(/it parses|Parse(?= in|\n)/, 'whatever')]),
      ),
    );
    expect(await tampering([source], files, after, first)).not.toEqual([]);
  });

  test.each(Object.entries(SAVED))('saved as %s, it reads the same and is marked in kind', async (_, save) => {
    const resave = (from: ReadonlyMap<string, Uint8Array>) =>
      new Map([...from].map(([path, bytes]) => [path, Buffer.from(save(Buffer.from(bytes).toString()))]));
    expect(await readRoadmap([source], resave(files))).toEqual(await readRoadmap([source], files));
    expect(await markDone([source], resave(files), [first, second])).toEqual(
      resave(await markDone([source], files, [first, second])),
    );
  });
});

test.each([
  ['windows-1252', 'Café'],
  ['windows-1251', 'Маршрут'],
  ['shift_jis', '経路を追加'],
  ['utf-16le', 'With no mark'],
])('a plan saved in %s is refused by name, and not guessed at', async (encoding, title) => {
  const files = new Map([['R.md', iconv.encode(`- [ ] T1: ${title}\n`, encoding)]]);
  await expect(readRoadmap([{ path: 'R.md' }], files)).rejects.toThrow('R.md is not UTF-8 text. Save it as UTF-8.');
});

describe('tasks.md', () => {
  const path = 'specs/001-x/tasks.md';
  const text = `## Phase 1: Setup
- [ ] T001 Start
- [ ] T002 [P] Left
- [ ] T003 [P] Right
## Phase 2: Story
**Independent Test**: it runs

- [ ] T004 [P] Test
- [ ] T005 [P1] Later [DEFERRED - needs macOS]
- [x] T006 Early
- [ ] T007 Finish
## Notes
- [ ] Every task has an id
`;

  test('is sequential unless parallel, and a ticked task hides no open one before it', async () => {
    expect(graphOf(await read(text, path))).toEqual({
      T001: [],
      T002: ['T001'],
      T003: ['T001'],
      T004: ['T002', 'T003'],
      T005: [],
      T006: ['T004'],
      T007: ['T004', 'T006'],
    });
  });

  test('group_by makes one task of a phase or of the file, and ticks no deferred box', async () => {
    const phases = await read(text, path, { group_by: 'phase' });
    expect(graphOf(phases)).toEqual({ 'phase-1': [], 'phase-2': ['phase-1'] });
    expect(phases.tasks[1]?.acceptance).toEqual(['it runs']);
    expect(await marked(text, ['phase-2'], path, { group_by: 'phase' })).toBe(
      text.replace(/\[ \](?= T00[47])/g, '[x]'),
    );
    expect(graphOf(await read(text, path, { group_by: 'file' }))).toEqual({ '001-x': [] });
  });

  test('two wide parallel phases need few edges', async () => {
    const phase = (n: number) =>
      `## Phase ${n}\n${Array.from({ length: 200 }, (_, i) => `- [ ] T${n * 1000 + i} [P] x\n`).join('')}`;
    const { tasks } = await read(phase(1) + phase(2), path);
    expect(tasks.flatMap((task) => task.dependsOn)).toHaveLength(399);
  });

  test("Kiro's hierarchy comes from the numbers, and an optional sub-task holds nothing up", async () => {
    const roadmap = await read(
      '- [ ] 1. Group\n- [ ] 1.0 A\n- [ ] 1.1 B\n- [ ] 2. Work\n  - Build it\n- [ ]* 2.1 Test\n- [ ] 3. End\n  - _Depends: 1_\n',
      'tasks.md',
    );
    expect(graphOf(roadmap)).toEqual({ '1.0': [], '1.1': ['1.0'], 2: ['1.1'], '2.1': [], 3: ['1.0', '1.1', '2'] });
  });

  test('an archived OpenSpec change is not scheduled', async () => {
    const { tasks } = await read('- [ ] 1.1 Left\n', 'openspec/changes/archive/old/tasks.md');
    expect(tasks).toMatchObject([{ status: 'skipped' }]);
  });
});

describe('a report', () => {
  async function spec(header: string, listing = '- pkg1') {
    const files = filesOf({
      'report.md': `## 2. Next\n\n${listing}\n`,
      'specs/pkg1-a.md': `# pkg1 — A\n\n${header}\n`,
      'specs/pkg2-b.md': '# pkg2 — B\n\n**Status:** open\n',
    });
    const [task] = (await readRoadmap([{ path: 'report.md', specs: 'specs' }], files)).tasks;
    return { ...task, state: task?.problem ? 'blocked' : task?.status };
  }

  test.each([
    ['ready', 'open'],
    ['done (PR #4, 2026-05-01)', 'done'],
    ['implemented', 'done'],
    ['implemented, PENDING hardware', 'blocked'],
    ['in review', 'blocked'],
    ['Stage 0 done', 'blocked'],
    ['RESEARCH SPEC', 'skipped'],
    ['open — SUPERVISED', 'skipped'],
    ['research signed off — **not yet ready to implement**', 'skipped'],
    ['superseded by pkg2', 'skipped'],
    ['open\n**Track:** C (research-only)', 'skipped'],
    ['open\n**Depends on:** PR #541 merged', 'blocked'],
    ['open\n**Depends on:** pkg9', 'blocked'],
  ])('status %j is %s', async (status, state) => {
    expect((await spec(`**Status:** ${status}`)).state).toBe(state);
  });

  test.each([
    'Independent of pkg2',
    'nothing hard. Builds on pkg2',
    'pkg2 recommended',
    'PR #1 (merged). Cross-links: pkg2',
  ])('%j is no dependency', async (line) => {
    expect(await spec(`**Status:** open\n**Depends on:** ${line}`)).toMatchObject({ dependsOn: [], state: 'open' });
  });

  test.each(['**Not this phase:** pkg1', '1. ~~pkg1~~', '### Supervised round\n- pkg1'])(
    '%j is not dispatched',
    async (listing) => {
      expect((await spec('**Status:** open', listing)).state).toBe('skipped');
    },
  );

  test('a hardware gate in the spec tags the task', async () => {
    expect((await spec('**Status:** open\n\n## Acceptance criteria\n- [ ] Hardware gate: SSIM ≥ 0.99')).hardware).toBe(
      true,
    );
    expect((await spec('**Status:** open\n\n## Acceptance criteria\n- [ ] No hardware gate is needed')).hardware).toBe(
      false,
    );
  });

  test("section 3's prompt is verbatim, and goes to the package that its heading is about", async () => {
    const { tasks } = await readRoadmap([SAMPLES.report.source], filesOf(SAMPLES.report.files));
    expect(tasks.map((task) => task.prompt)).toEqual([undefined, 'Print it.\n  # as is']);
  });
});

test("a convoy's own file gives dependencies and files to its briefs", async () => {
  const files = filesOf({
    'c/x.md':
      '---\nstatus: in-progress\nslice_dependencies:\n  - brief: 2\n    depends_on: [1]\n    files: [a.ts]\n---\nWhy.\n',
    'c/x/brief-1-a.md': '# A\n',
    'c/x/brief-2-b.md': '# B\n',
    'c/x/brief-3-c.md': '---\nstatus: [\n---\n',
    'c/x/notes.md': 'Not a task.\n',
  });
  const { tasks } = await readRoadmap([{ path: 'c/x' }], files);
  expect(tasks).toMatchObject([
    { id: '1', groundRules: 'Why.' },
    { id: '2', dependsOn: ['1'], files: ['a.ts'] },
    { id: '3', problem: expect.stringContaining('not valid YAML') },
  ]);
});

describe('JSON', () => {
  const tagged = JSON.stringify({
    master: { tasks: [{ id: 1, title: 'a', status: 'review' }] },
    fix: { tasks: [{ id: 1, title: 'b', status: 'pending' }] },
  });

  test('open work under another tag is reported, and can be read beside the first', async () => {
    expect((await read(tagged, 'tasks.json')).problems.map((problem) => problem.message)).toEqual([
      expect.stringContaining('"fix" has 1 open task'),
      expect.stringContaining('"review"'),
    ]);
    const both = [{ path: 'tasks.json' }, { path: 'tasks.json', tag: 'fix' }];
    expect(graphOf(await readRoadmap(both, filesOf({ 'tasks.json': tagged })))).toEqual({ 1: [], 'fix:1': [] });
  });

  test.each([
    ['{\n"tasks": [,', {}, /tasks.json:2: this is not valid JSON/],
    ['['.repeat(100_000), {}, /32 levels/],
    ['{}', {}, /no "tasks"/],
    [tagged, { tag: 'nope' }, /one of: master, fix/],
    [tagged, { group_by: 'file' as const }, /group_by does not apply/],
  ])('refusal %#', async (text, options, message) => {
    await expect(read(text, 'tasks.json', options)).rejects.toThrow(message);
  });
});
