import { expect, test } from 'vitest';
import { afterTheirParts } from '../../src/model/task.ts';
import { asPartsOf, checklistIn, readDraft } from '../../src/roadmap/drafted.ts';
import { filesOf, graphOf, read } from './support.ts';

const FIELDS = '  - Files: a.ts\n  - Done when: so\n  - Proof: `test -f a.ts`\n';
const LIST = `# Plan\n\nRules.\n\n- [ ] T2: Two\n${FIELDS}`;
const WITH_CODE = LIST.replace('Rules.', '```sh\nmake\n```');

async function besides(roadmap: string, draft: string) {
  const existing = { sources: [{ path: 'ROADMAP.md' }], files: filesOf({ 'ROADMAP.md': roadmap }) };
  return readDraft(draft, 'draft.md', { ...existing, tasks: (await read(roadmap)).tasks });
}

test.each([
  [LIST, LIST],
  [`Here it is:\n\n${LIST}\nShall I go on?\nRESULT: done`, LIST],
  [`I read the code.\n\n\`\`\`markdown\n${LIST}\`\`\`\n\nDone.`, LIST],
  [`\`\`\`markdown\n${WITH_CODE}\`\`\``, WITH_CODE],
  [WITH_CODE.replaceAll('\n', '\r\n'), WITH_CODE],
  ['I could not find the code.', ''],
])('the checklist in %j', (reply, checklist) => expect(checklistIn(reply)).toBe(checklist));

test.each([
  ['T2: Two (after: T1)', []],
  ['T1: Again', ['already has a task T1']],
  ['T2: Two (after: T7)', ['T7, which is no task']],
  ['T2: Two (after: T2)', ['cycle']],
  ['T2: Two (optional)', ['would not run']],
])('the faults of %s', async (line, faults) => {
  expect(await besides('- [ ] T1: One\n', `- [ ] ${line}\n${FIELDS}`)).toMatchObject({
    faults: faults.map((fault) => expect.stringContaining(fault)),
    gaps: [],
  });
});

test('what a task lacks is named', async () => {
  const { gaps } = await besides('', '- [ ] Do it\n');
  expect(gaps.map((gap) => /without (.*):/.exec(gap)[1])).toEqual(['an id', '"Done when"', '"Proof"', '"Files"']);
});

test("a task's parts come after what it did, and before what came after it, whether it stays listed or not", async () => {
  const [first, whole, last] = ['- [ ] A1: One\n', '- [ ] big: Big (after: A1)\n', '- [ ] A3: End (after: A2)\n'];
  const roadmap = first + whole.replace('big', 'A2') + last;
  const parts = await asPartsOf((await read(roadmap)).tasks[1], '- [ ] P1: Half\n- [ ] P2: Rest (after: P1)\n');
  expect(graphOf(await read(first + parts + last))).toEqual({ A1: [], P1: ['A1'], P2: ['P1'], A3: ['P1', 'P2'] });
  const both = await read(roadmap + parts);
  expect(both.problems).toEqual([]);
  expect(graphOf({ ...both, tasks: afterTheirParts(both.tasks) }).A2).toEqual(['A1', 'P1', 'P2']);
});
