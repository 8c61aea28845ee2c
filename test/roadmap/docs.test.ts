import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { readRoadmap } from '../../src/roadmap/index.ts';
import { filesOf, graphOf } from './support.ts';

const page = readFileSync(new URL('../../docs/roadmaps.md', import.meta.url), 'utf8');
const examples = [...page.matchAll(/^(`{3,})(?:markdown|json)\n([^]*?)^\1$/gm)].map((match) => match[2] ?? '');

test('each example in docs/roadmaps.md is read as the page says', async () => {
  const names = [
    'ROADMAP.md',
    'NEXT_STAGE_REPORT.md',
    'packages/pkg95-camera.md',
    'briefs/brief-2.md',
    'backlog/tasks/task-8 - Export.md',
    'a/tasks.md',
    'b/tasks.md',
    'c/tasks.md',
    'tasks.json',
    'prd.json',
  ];
  expect(examples).toHaveLength(names.length);
  const files = filesOf({
    ...Object.fromEntries(names.map((name, index) => [name, examples[index] ?? ''])),
    'packages/pkg94-guard.md': '**Status:** open',
    'briefs/brief-1.md': '# First',
    'backlog/completed/task-7 - Import.md': '',
  });
  const graphs = [];
  for (const name of names.filter((it) => !it.startsWith('packages'))) {
    const roadmap = await readRoadmap([{ path: name.replace(/\/(?:brief|task)-.*/, '') }], files);
    expect(roadmap.problems).toEqual([]);
    graphs.push(graphOf(roadmap));
  }
  expect(graphs).toEqual([
    { T1: [], T2: ['T1'] },
    { pkg94: [], pkg95: ['pkg94'] },
    { 1: [], 2: ['1'] },
    { 'task-8': [] },
    { T001: [], T002: [], T003: ['T001', 'T002'] },
    { '1.1': [], '1.2': [] },
    { '1.1': [], '1.2': ['1.1'] },
    { 1: [], 2: ['1'] },
    { 'US-001': [], 'US-002': ['US-001'] },
  ]);
});
