import { expect, test } from 'vitest';
import { readRoadmap, tampering } from '../../src/roadmap/index.ts';
import { filesOf, graphOf, marked, read } from './support.ts';

const task = (name: string) =>
  `<task type="auto">\n  <name>${name}</name>\n  <files>a.ts, b.ts</files>\n  <action>Use a < b</action>\n  <verify><automated>npm test</automated></verify>\n  <done>It works</done>\n</task>\n`;
const plan = (...tasks: string[]) =>
  `---\nphase: 02\n---\n<objective>Sign in</objective>\n<tasks>\n${tasks.join('\n')}</tasks>\n<verification>\n- [ ] It builds\n</verification>\n`;
const CHECKPOINT = '<task type="checkpoint:human-verify">\n  <what-built>A form</what-built>\n</task>\n';

test("a plan's elements are its tasks, in order, and its boxes are none", async () => {
  const [text, path] = [plan(task('Task 1: Form'), CHECKPOINT, task('name')), '02-01-PLAN.md'];
  const roadmap = await read(text, path);
  expect(roadmap.problems).toEqual([]);
  expect(roadmap.tasks).toMatchObject([
    { id: '02-01.1', title: 'Form', line: 6, files: ['a.ts', 'b.ts'], proofs: [{ command: 'npm test' }] },
    { status: 'skipped' },
    { id: '02-01.3', dependsOn: ['02-01.1'], acceptance: ['It works'] },
  ]);
  const done = await marked(text, ['02-01.3'], path);
  expect(done).toBe(text.replace('<name>name', '<name>[x] name'));
  expect((await read(done, path)).tasks[2]).toMatchObject({
    status: 'done',
    fingerprint: roadmap.tasks[2].fingerprint,
  });
  expect(await tampering([{ path }], filesOf({ [path]: text }), filesOf({ [path]: done }), '02-01.3')).toEqual([]);
});

test('in a folder, plans follow each other, and one with a summary is done', async () => {
  const paths = ['10-x/10-01-PLAN.md', '02-y/02-02-PLAN.md', '02-y/02-01-PLAN.md', '02-y/02-01-SUMMARY.md'];
  const files = filesOf(Object.fromEntries(paths.map((path) => [`phases/${path}`, plan(task('One'))])));
  const roadmap = await readRoadmap([{ path: 'phases' }], files);
  expect(graphOf(roadmap)).toEqual({ '02-01.1': [], '02-02.1': ['02-01.1'], '10-01.1': ['02-02.1'] });
  expect(roadmap.tasks.map(({ status }) => status)).toEqual(['done', 'open', 'open']);
});
