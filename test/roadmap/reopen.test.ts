import { expect, test } from 'vitest';
import { markDone, markOpen, readRoadmap } from '../../src/roadmap/index.ts';
import { SAMPLES } from './samples.ts';
import { filesOf } from './support.ts';

test.each(Object.entries(SAMPLES))("%s: a mark comes off, and its neighbour's stays", async (_, sample) => {
  const { source, ids } = sample;
  const files = filesOf(sample.files);
  const marked = async (...done: string[]) => new Map([...files, ...(await markDone([source], files, done))]);
  const both = await marked(...ids);
  for (const [id, other] of [ids, ids.toReversed()]) {
    const reopened = new Map([...both, ...(await markOpen([source], both, files, id))]);
    expect(await readRoadmap([source], reopened)).toEqual(await readRoadmap([source], await marked(other)));
  }
});

async function reopen(before: string, now: string) {
  const [was, is] = [before, now].map((text) => filesOf({ 'ROADMAP.md': text }));
  const bytes = (await markOpen([{ path: 'ROADMAP.md' }], is, was, 'T2')).get('ROADMAP.md');
  return bytes && Buffer.from(bytes).toString();
}

test.each([
  [
    'moved and reworded',
    '- [ ] T1: A\n- [ ] T2: B\n',
    '\uFEFF- [x] T0: Z\r\n- [x] T1: A\r\n- [x] T3: C\r\n- [?] T2: Bee\r\n',
  ],
  ['renumbered', '1. [ ] T1: A\n2. [ ] T2: B\n', '1. [x] T0: Z\n2. [x] T1: A\n3. [?] T2: B\n'],
  ['given another bullet', '- [ ] T1: A\n- [ ] T2: B\n', '* [x] T1: A\n* [?] T2: B\n'],
])('a task that has been %s since is found', async (_, before, now) => {
  for (const mark of ['x', 'X']) expect(await reopen(before, now.replace('?', mark))).toBe(now.replace('?', ' '));
});

test('nothing is edited when the task would not be open afterwards', async () => {
  expect(await reopen('- [ ] T1: A\n- [ ] T2: B\n', '- [x] T1: A\n')).toBeUndefined();
});

test('of a heading with steps, only those that the mark had covered are open again', async () => {
  const plan = (steps: string) => `## T1: A\n\n- [x] one\n\n## T2: B\n\n${steps}`;
  const before = plan('- [x] one\n- [ ] two\n- [ ] three\n');
  expect(await reopen(before, `# Plan\n\n${plan('- [x] one\n- [x] two\n- [x] three\n')}`)).toBe(`# Plan\n\n${before}`);
});
