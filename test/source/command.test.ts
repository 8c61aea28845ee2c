import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { configSchema } from '../../src/config/config.ts';
import { openSources } from '../../src/source/registry.ts';
import { tempDir, writeFiles } from '../support/temp.ts';

const SCRIPT = `const fs = require('node:fs');
const [, , ...told] = process.argv;
if (told.length > 0) fs.writeFileSync('told', told.join(' '));
else if (fs.existsSync('tasks')) process.stdout.write(fs.readFileSync('tasks'));
else { console.error('no such database'); process.exit(3); }`;

async function tracker(more = {}) {
  const root = tempDir();
  writeFiles(root, { 'tracker.cjs': SCRIPT });
  const config = configSchema.parse({
    harnesses: {},
    roadmap: [{ command: [process.execPath, 'tracker.cjs'], ...more }],
  });
  const source = await openSources(config, { root });
  const list = (printed?: unknown) => {
    if (printed !== undefined)
      writeFiles(root, { tasks: typeof printed === 'string' ? printed : JSON.stringify(printed) });
    return source.list({ base: 'main', tip: '', mayWrite: true });
  };
  const merge = async (task: string) => {
    await source.recordDone({ task, tracker: 'command', sha: 'abc' });
    return readFileSync(join(root, 'told'), 'utf8');
  };
  return { list, merge };
}

test('it is told of a merge, and a merged task that it stops listing stays done', async () => {
  const { list, merge } = await tracker();
  const second = { id: 2, title: 'B', depends_on: [1], proofs: 'npm test', acceptance: 'It works' };
  expect((await list([{ id: 1, title: 'A' }, second])).tasks[1]).toMatchObject({
    id: '2',
    dependsOn: ['1'],
    acceptance: ['It works'],
    proofs: [{ command: 'npm test' }],
  });
  expect(await merge('1')).toBe('done 1 abc');
  await list({ tasks: [second] });
  expect((await list()).tasks).toMatchObject([
    { id: '1', status: 'done' },
    { id: '2', dependsOn: ['1'] },
  ]);
});

test("it reads the shape of bd's output, and closes through a command of its own", async () => {
  const { list, merge } = await tracker({ done: [process.execPath, 'tracker.cjs', 'close'] });
  const link = (depends_on_id: string, type: string) => ({ dependencies: [{ depends_on_id, type }] });
  const data = [
    { id: 'x-1', title: 'Epic', status: 'open', priority: 0 },
    { id: 'x-2', title: 'Part', status: 'closed', ...link('x-1', 'parent-child') },
    { id: 'x-3', title: 'Next', status: 'in_progress', ...link('x-2', 'blocks') },
    { id: 'x-4', title: 'Aside', status: 'deferred', ...link('x-3', 'related') },
  ];
  expect((await list({ schema_version: 1, data })).tasks).toMatchObject([
    { status: 'open', dependsOn: ['x-2'], priority: 0 },
    { status: 'done', dependsOn: [] },
    { status: 'open', dependsOn: ['x-2'] },
    { status: 'skipped', dependsOn: [] },
  ]);
  expect(await merge('x-3')).toBe('close x-3');
});

test('it offers only what bd would: no child of a blocked epic, no claimed task, and no conditional one', async () => {
  const link = (depends_on_id: string, type: string) => ({ dependencies: [{ depends_on_id, type }] });
  const { tasks } = await (
    await tracker()
  ).list([
    { id: 'a', title: 'Schema', status: 'open' },
    { id: 'b', title: 'Epic', status: 'open', depends_on: ['b.2'], ...link('a', 'blocks') },
    { id: 'b.1', title: 'Part', status: 'open', ...link('b', 'parent-child') },
    { id: 'b.1.1', title: 'Part of a part', status: 'blocked', ...link('b.1', 'parent-child') },
    { id: 'b.2', title: 'Named by its epic', status: 'open', ...link('b', 'parent-child') },
    { id: 'c', title: 'Claimed', status: 'in_progress', assignee: 'ann' },
    { id: 'd', title: 'Fallback', status: 'open', ...link('a', 'conditional-blocks') },
  ]);
  expect(tasks.map((task) => task.skipReason ?? task.problem ?? task.dependsOn.toSorted())).toEqual([
    [],
    ['a', 'b.1', 'b.2'],
    ['a', 'b.1.1'],
    ['a'],
    ['a'],
    'ann has claimed it',
    expect.stringContaining('only wanted if a fails'),
  ]);
});

test.each([
  [undefined, 'exited with code 3: no such database. Run it'],
  ['', 'printed nothing'],
  ['Loading...\n[]', 'not JSON ("Loading... []"). It must print'],
  ['{"error":1}', 'no list of tasks'],
  ['[{"id":"A","title":"a"},{"id":"--all","title":"b"}]', 'number 2, with a fault in id'],
])('output %j is refused with its cause', async (printed, words) => {
  await expect((await tracker()).list(printed)).rejects.toThrow(words);
});

test('a command that begins to fail leaves the tasks as they were, and a repeated id blocks', async () => {
  const { list } = await tracker();
  await list([
    { id: 'A', title: 'a' },
    { id: 'A', title: 'b' },
  ]);
  expect(await list('oops')).toMatchObject({
    tasks: [{ id: 'A', problem: expect.stringContaining('Two tasks') }],
    unread: expect.stringContaining('not JSON'),
  });
});
