import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import type { FileSource } from '../../src/config/sources.ts';
import { markDone, readRoadmap, tampering } from '../../src/roadmap/index.ts';
import { graphOf } from './support.ts';

// Other people's real roadmaps with model-labelled answers. They lie beside the project and are no part of it.
const ROOT = join(import.meta.dirname, '../../../shared/roadmaps');
const present = existsSync(ROOT);
const pathsIn = (folder: string) =>
  readdirSync(folder, { recursive: true, encoding: 'utf8' }).map((path) => path.replaceAll('\\', '/'));
const cases = present
  ? pathsIn(ROOT).flatMap((path) => /^(?!report)([^/]+\/[^/]+)\/expected.json$/.exec(path)?.[1] ?? [])
  : [];

if (!present) test.skip('the real roadmaps: ../shared/roadmaps is absent', () => {});

async function load(name: string, source: FileSource) {
  const paths = pathsIn(join(ROOT, name)).filter((path) => statSync(join(ROOT, name, path)).isFile());
  const files = new Map(paths.map((path) => [path, readFileSync(join(ROOT, name, path))]));
  const roadmap = await readRoadmap([source], files);
  const done = new Set(roadmap.tasks.filter((task) => task.status === 'done').map((task) => task.id));
  const ready = roadmap.tasks.filter(
    (task) => task.status === 'open' && !task.problem && task.dependsOn.every((id) => done.has(id)),
  );
  return { files, ...roadmap, graph: graphOf(roadmap), done: [...done], ready: ready.map((task) => task.id) };
}

function answers(name: string) {
  return JSON.parse(readFileSync(join(ROOT, name, 'expected.json'), 'utf8'));
}

for (const name of cases)
  test(name, async () => {
    const expected = answers(name);
    const source = { path: expected.entry };
    const { files, tasks, graph, done } = await load(name, source);
    const work = expected.work_items === undefined ? tasks : tasks.filter((task) => task.status !== 'skipped');
    expect([work.length, done.length]).toEqual([
      expected.work_items ?? expected.tasks,
      expected.work_items_done ?? expected.done,
    ]);
    expect(await readRoadmap([{ ...source, format: expected.format }], files)).toMatchObject({ tasks });

    if (expected.ids?.length === tasks.length) {
      const ids = tasks.map((task) => task.id.replace(/~\d+$/, ''));
      expect(ids).toEqual(expect.arrayContaining(expected.ids.filter(Boolean)));
    }
    const stated: Record<string, string[]> = { ...expected.dependencies, ...expected.leaf_dependencies };
    const isSequence =
      ['spec-kit', 'kiro', 'openspec', 'briefs'].includes(expected.format) || /brighter|ralphex|sokudo/.test(name);
    for (const { id, dependsOn } of tasks) {
      const listed = (stated[id] ?? []).map((need) => need.replace(/^task-/, 'BACK-')).filter((need) => need in graph);
      expect(dependsOn, id).toEqual(isSequence ? expect.arrayContaining(listed) : listed);
    }
    const blocked = tasks.filter((task) => task.problem).map((task) => task.id);
    expect(blocked).toEqual(name.includes('ankusa') ? ['DEL-1.a'] : []);

    const open = tasks.filter((task) => task.status === 'open').map((task) => task.id);
    const all = new Map([...files, ...(await markDone([source], files, open))]);
    expect((await readRoadmap([source], all)).tasks.filter((task) => task.status === 'open')).toEqual([]);
    const one = new Map([...files, ...(await markDone([source], files, open.slice(0, 1)))]);
    expect(await tampering([source], files, one, open[0] ?? '')).toEqual([]);
  });

test.skipIf(!present)('report/astroray', async () => {
  const expected = answers('report/astroray');
  const may = await load('report/astroray', { path: expected.entry });
  expect(may.ready).toEqual(expected.ready);
  expect(may.graph).toMatchObject(expected.dependencies);
  for (const id of Object.keys(expected.prompts))
    expect(may.tasks.find((task) => task.id === id)?.prompt).toContain(id);

  const august = await load('report/astroray', { path: 'docs/NEXT_STAGE_REPORT.august.md' });
  expect(august).toMatchObject({ ready: expected.august.ready, done: expected.august.done });
  expect(august.tasks.filter((task) => task.prompt)).toEqual([]);
});

test.skipIf(!present)('the other tag of taskmaster/oraclepack-two-tags', async () => {
  const name = 'taskmaster/oraclepack-two-tags';
  const { graph } = await load(name, { path: 'tasks.json', tag: 'bugfix-tui' });
  expect(graph).toEqual({ 1: [], 2: [], ...answers(name).tags['bugfix-tui'].dependencies });
});

test.skipIf(!present)('typed', async () => {
  const list = await load('typed', { path: 'after-tags.md' });
  expect([list.done.length, list.ready.length]).toEqual([1, 2]);
  expect(list.tasks.flatMap((task) => task.proofs.map((proof) => proof.command))).toEqual([
    'npm test -- rate-limit',
    undefined,
  ]);

  const briefs = await load('typed', { path: 'briefs' });
  expect(briefs).toMatchObject({ done: ['1'], ready: ['2'], graph: answers('typed').briefs.dependencies });
  expect(briefs.tasks[1]).toMatchObject({
    role: 'role-implementer',
    modelTier: 'local',
    recommendedModel: 'qwen-coder',
    priority: 1,
    files: ['src/worktree.ts'],
    acceptance: { length: 2 },
    prompt: expect.stringContaining('brief 2'),
  });
});
