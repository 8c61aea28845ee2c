import { expect, test } from 'vitest';
import type { OwnerCommand } from '../../src/engine/owner/command.ts';
import { decide } from '../../src/engine/owner/commands.ts';
import type { Task } from '../../src/model/task.ts';
import { mergeable, moveBase, planned, task, type TestWorld, world } from '../support/world.ts';

const titled = (id: string, title: string, body = '') => task(id, { title, text: `- [ ] ${id}: ${title}${body}` });
const [FIRST, LAST] = [titled('T1', 'Add a health route'), titled('T3', 'Write the manual')];
const BODY = '\n  - Drop the tables, and then their indexes';
const DROP = titled('T2', 'Drop teh old tables', BODY);
const OTHER = titled('T9', 'Paint the shed');

function say(w: TestWorld, command: OwnerCommand) {
  w.ledger = decide(w, command).ledger;
}

/** Pushes a roadmap, and lets a tick see it that starts nothing. */
function edit(w: TestWorld, tasks: Task[]) {
  moveBase(w, `edit ${w.ledger.base.green.length}`);
  w.roadmap.tasks = tasks;
  const result = planned(w);
  w.ledger = { ...w.ledger, decisions: result.ledger.decisions, titles: result.ledger.titles };
  return { ...result, heirs: Object.keys(result.reasons).filter((id) => result.reasons[id] === 'renamed') };
}

function after(verb: 'hold' | 'cancel', config = {}) {
  const w = world([FIRST, DROP, LAST], { caps: { implementers: 9 }, ...config });
  say(w, { verb, task: 'T2' });
  return w;
}

const EDITS: Array<[string, Task[], string[]]> = [
  ['a typo is mended, and the id with it', [titled('drop', 'Drop the old tables', BODY), OTHER], ['drop']],
  ['it is renumbered', [titled('T2', 'Paint the shed'), { ...DROP, id: 'T4' }], ['T4']],
  ['it is reworded beyond recognition', [titled('T5', 'Retire legacy storage')], ['T5']],
  ['it is split', [titled('T4', 'Export the rows'), titled('T5', 'Remove the indexes')], ['T4', 'T5']],
  ['a part is split off', [titled('T2', DROP.title), titled('T4', 'Remove the indexes')], ['T4']],
  ['it gains a part', [DROP, titled('T2a', 'Remove the indexes'), titled('T21', 'Paint the shed')], ['T2a']],
  ['it gains a line, beside a new task', [titled('T2', DROP.title, `${BODY}\n  - Soon`), OTHER], []],
  ['it is left alone, beside a task like it', [DROP, titled('T4', 'Drop the new tables')], []],
  ['it is removed', [], []],
];

test.each(EDITS)('when %s, the tasks that may be it wait, with one item', (_, middle, heirs) => {
  for (const verb of ['hold', 'cancel'] as const) {
    const result = edit(after(verb), [FIRST, ...middle, LAST]);
    expect(result.heirs).toEqual(heirs);
    expect(result.does).toEqual(expect.arrayContaining(['dispatch T1', 'dispatch T3']));
    expect(result.actionItems.map(({ command }) => command)).toEqual(
      heirs.slice(0, 1).map((id) => `orchestrator release ${id}`),
    );
  }
});

test.each([
  ['another task has its title', [titled('T8', DROP.title, BODY)], 'Export the rows', ['T8', 'T4', 'T5']],
  ['one of its parts has the title of another task', [], LAST.title, ['T4', 'T5', 'T3']],
])('a split is followed when %s', (_, twins, title, heirs) => {
  const w = world([FIRST, ...twins, DROP, LAST]);
  say(w, { verb: 'hold', task: 'T2' });
  expect(edit(w, [FIRST, ...twins, titled('T4', title), titled('T5', 'Remove the indexes'), LAST]).heirs).toEqual(
    heirs,
  );
});

test('a task that comes back in a later push is known, and others that came meanwhile are not taken for it', () => {
  const w = after('cancel');
  edit(w, [FIRST]);
  expect(edit(w, [FIRST, OTHER]).heirs).toEqual([]);
  expect(edit(w, [FIRST, OTHER, titled('T7', 'Drop the unused tables')]).heirs).toEqual(['T7']);
});

test('the word follows a second edit, and a release frees only the task that it names, for good', () => {
  const w = after('hold');
  edit(w, [titled('T4', 'Export the rows'), titled('T5', 'Remove the indexes')]);
  const renumbered = [titled('T6', 'Export the rows'), titled('T7', 'Remove the indexes')];
  expect(edit(w, renumbered).actionItems[0].message).toMatch(/you held T2, "Drop teh old tables".*T6, T7 may be it/);
  say(w, { verb: 'release', task: 'T6' });
  expect(edit(w, renumbered)).toMatchObject({ heirs: ['T7'], does: ['dispatch T6'] });
  say(w, { verb: 'hold', task: 'T7' });
  expect(edit(w, renumbered)).toMatchObject({ heirs: [], does: ['dispatch T6', 'dispatch T7'] });
});

test('a change that was ready under the id which the held task takes does not merge', () => {
  const w = after('hold');
  const { facts } = mergeable(w, 'T3');
  const renumbered = [FIRST, { ...LAST, title: DROP.title, text: DROP.text }];
  edit(w, renumbered);
  facts.containsTip = true;
  expect(planned(w).reasons.T3).toBe('renamed');
});

test("another plan's tasks are not taken for it, and the titles go with the last hold", () => {
  const w = after('hold');
  const config = w.config;
  w.config = { ...config, plan: 'other.md' } as typeof config;
  expect(edit(w, [OTHER]).heirs).toEqual([]);
  w.config = config;
  expect(edit(w, [FIRST, { ...DROP, id: 'T4' }]).heirs).toEqual(['T4']);
  say(w, { verb: 'release', task: 'T4' });
  expect(w.ledger.titles).toBeUndefined();
});

test.each([
  ['as it was split, its parts still wait', [titled('T4', 'Export the rows')], ['T4']],
  ['whole, nothing waits', [{ ...DROP, status: 'done' as const }, OTHER], []],
])('when a held task is found merged %s', (_, tasks, heirs) => {
  const w = world([DROP]);
  const { pull } = mergeable(w, 'T2');
  say(w, { verb: 'hold', task: 'T2' });
  pull!.state = 'merged';
  const result = edit(w, tasks);
  expect(result.ledger.finished).toMatchObject([{ task: 'T2', end: 'merged' }]);
  expect(result.heirs).toEqual(heirs);
});
