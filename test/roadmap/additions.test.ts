import { expect, test } from 'vitest';
import { additionFaults, withTaskAdded } from '../../src/roadmap/edits/add-task.ts';
import { withoutAddedTasks } from '../../src/roadmap/edits/lift-tasks.ts';
import { filesOf } from './support.ts';

const [path, sources] = ['ROADMAP.md', [{ path: 'ROADMAP.md' }]];
const files = (text: string) => filesOf({ [path]: text });
const textOf = (edited?: ReadonlyMap<string, Uint8Array>) => edited && Buffer.from(edited.get(path)).toString();
const added = async (text: string, addition = {}) =>
  textOf(await withTaskAdded(sources, files(text), { id: 'F1', title: 'Cache it', ...addition }));

test('a follow-up gets a section, which the next one joins', async () => {
  const once = await added('- [ ] T1: One\n\n## Someday\n\n- [ ] T2: Two\n', {
    after: 'T1',
    detail: '- Done when: fast',
  });
  expect(once).toContain('T2: Two\n\n## Follow-ups\n\n- [ ] F1: Cache it (after: T1)\n  - Done when: fast\n');
  expect(await added(once, { id: 'F2', title: 'Log it' })).toBe(`${once}- [ ] F2: Log it\n`);
});

test('it keeps the line ends, and becomes the next heading in a plan of headings', async () => {
  const plan = '### Task 1: One\r\n\r\n- [ ] a\r\n\r\n### Task 2: Two\r\n\r\n- [ ] b\r\n\r\n## Notes\r\n';
  expect(await added(plan)).toBe(plan.replace('## Notes', '### Task 3: Cache it\r\n\r\n## Notes'));
});

test.each(['Cache it (after: T9)', 'Cache it [hardware]', '~~Cache it~~', 'Cache it (optional)'])(
  'a title that would be read as more than a title is not written: %s',
  async (title) => expect(await added('- [ ] T1: One\n', { title })).toBeUndefined(),
);

test.each([
  ['- [ ] T1: One\n', 'must add one open task'],
  ['- [ ] T1: One\n- [ ] F1: Something else\n', 'must add one open task'],
  ['- [ ] T1: One\n- [ ] F1: Cache it\n- [ ] F2: More\n', 'must add one open task'],
  ['- [x] T1: One\n- [ ] F1: Cache it\n', 'marks task T1 as done'],
])("an agent's addition is held to the one task: %j", async (after, fault) => {
  const faults = await additionFaults(sources, files('- [ ] T1: One\n'), files(after), { title: 'Cache it' });
  expect(faults).toEqual([expect.stringContaining(fault)]);
});

test.each([
  ['in the list', '- [ ] T1: One\n- [ ] T9: New\n  - Done when: so\n- [ ] T2: Two\n'],
  [
    'under a new heading',
    '- [ ] T1: One\n- [ ] T2: Two\n\n## Found\n\n- [ ] T9: New\n  - Done when: so\n- [x] T10: Did\n',
  ],
])('tasks that an agent wrote %s are taken out, and its other edits stay', async (_, after) => {
  const list = '- [ ] T1: One\n- [ ] T2: Two\n';
  const lifted = await withoutAddedTasks(sources, files(`Old.\n\n${list}`), files(`Old.\nNew.\n\n${after}`));
  expect(textOf(lifted.edited)).toBe(`Old.\nNew.\n\n${list}`);
  expect(lifted.followUps).toEqual([{ title: 'New', detail: '- Done when: so' }]);
});

test('a reworded task is no new task', async () => {
  expect(await withoutAddedTasks(sources, files('- [ ] Do it\n'), files('- [ ] Do some of it\n'))).toBeUndefined();
});

test('a JSON roadmap is put back as it was', async () => {
  const story = (id: string) => ({ id, title: `Story ${id}`, acceptanceCriteria: ['so'], passes: false });
  const prd = (...ids: string[]) => filesOf({ 'prd.json': JSON.stringify({ userStories: ids.map(story) }) });
  expect(await withoutAddedTasks([{ path: 'prd.json' }], prd('A'), prd('A', 'B'))).toEqual({
    edited: prd('A'),
    followUps: [{ title: 'Story B', detail: '- Done when: so' }],
  });
});
