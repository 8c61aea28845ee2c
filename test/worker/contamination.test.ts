import { join } from 'node:path';
import { expect, test } from 'vitest';
import { watchForContamination } from '../../src/worker/agent/contamination.ts';
import { project } from '../support/project.ts';
import { writeFiles } from '../support/temp.ts';

test("a file in the owner's checkout is laid at an agent's door only if a tool call named it there", async () => {
  const { root, worktree, state } = project({ remote: false });
  const judge = await watchForContamination({ root, spec: { base: 'main', job: { id: 'job-1' } } });
  writeFiles(root, { 'src/app.js': 'edited' });

  expect(await judge([join(root, 'src/app.js')])).toBe('wrote src/app.js in your checkout');
  expect(await judge([`cd "${root}" && echo x > src/app.js`])).toBe('wrote src/app.js in your checkout');
  const innocent = [
    join(worktree('T1'), 'src/app.js'),
    `cp src/app.js ${state('jobs/job-1/artifacts')}`,
    join(root, 'check.mjs'),
  ];
  expect(await judge(innocent)).toBeUndefined();
});
