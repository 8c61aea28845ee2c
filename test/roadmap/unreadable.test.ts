import { expect, test } from 'vitest';
import { readRoadmap } from '../../src/roadmap/index.ts';
import { filesOf, read } from './support.ts';

test.each([
  ['plan.json', 'plan.json', '{"steps": []}'],
  ['plan.json', 'plan.json', '{"tasks": ['],
  ['NEXT_STAGE_REPORT.md', 'NEXT_STAGE_REPORT.md', '# Report'],
  ['plan.yaml', 'plan.yaml', 'steps: [a, b]'],
  ['specs', 'specs/a/spec.md', '# An idea'],
])('the message for %s, which cannot be read, offers a draft from %s', async (path, file, text) => {
  const message = await readRoadmap([{ path }], filesOf({ [file]: text })).then(
    ({ problems }) => problems[0]?.message,
    (error) => error.message,
  );
  expect(message).toContain(`orchestrator draft --from ${file}`);
});

test('steps with no box are not left out in silence for the sake of a closing list', async () => {
  const { problems } = await read('## Step 1: A\na\n## Step 2: B\nb\n## Lopuksi\n- [ ] It runs\n');
  expect(problems).toMatchObject([{ line: 1, message: expect.stringMatching(/left out.*draft --from ROADMAP.md/) }]);
});
