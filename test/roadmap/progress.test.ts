import { expect, test } from 'vitest';
import { read } from './support.ts';

const PHASES = '## Phase 1: Store\nKeep notes.\n## Phase 2: Search\nFind notes.\n';

async function standings(text: string) {
  const { tasks, problems } = await read(text);
  return tasks.map(({ id, status }) =>
    problems.some(({ message }) => message.startsWith(`${id}:`)) ? 'doubt' : status,
  );
}

test.each([
  ['a table of phases', `${PHASES}## Progress\n| Phase | Status |\n|-|-|\n| 1. Store | Done |\n| 2. Search | To do |`],
  ['a table that names them', `${PHASES}## Progress\n| Part | State |\n|-|-|\n| **Phase 1: Store** | ✅ |`],
  [
    'a table that gives the phase first',
    '| Phase | Task | Status |\n|-|-|-|\n| 1 | T1 | Done |\n| 1 | T2 | Open |\n## Phase 1\n### T1: A\n### T2: B',
  ],
  ['the status of a section', '## Phase 1\n**Status:** Complete\n### Task 1: A\n## Phase 2\n### Task 2: B'],
  ['a dated note in a heading', PHASES.replace('Store', 'Store (COMPLETED - May 2025)')],
  [
    'a label with its translation',
    '## Stage 1: 存\n**進度（Status）**: Complete\n## Stage 2: 找\n**進度（Status）**: Open',
  ],
])('a task with no box is done by %s', async (_name, text) => expect(await standings(text)).toEqual(['done', 'open']));

test.each([
  ['a ticked list', `## Progress\n- ✅ Phase 1: Store\n- Phase 2: Search\n${PHASES}`, ['doubt', 'open']],
  ['a quoted table', `> | What | Result |\n> |-|-|\n> | Phase 1 | ✅ built |\n\n${PHASES}`, ['doubt', 'open']],
  ['ticks on all its bullets', PHASES.replace('Keep notes.', '- ✅ Save\n- Load ✅'), ['doubt', 'open']],
  ['the status of the plan', `# Notes\nStatus: Implemented\n${PHASES}`, ['doubt', 'doubt']],
  ['no tick on one bullet', PHASES.replace('Keep notes.', '- ✅ Save\n- Load'), ['open', 'open']],
  ['ticked criteria', `## Task 1: A\n## Task 2: B\n## Aims\n1. ✅ Fast\n- ✅ 2 users`, ['open', 'open']],
  ['one finished part of two', PHASES.replace('Keep notes.', 'Status: done\n\nStatus: open'), ['open', 'open']],
])('with %s, a task with no box is not taken for done', async (_name, text, expected) =>
  expect(await standings(text)).toEqual(expected),
);
