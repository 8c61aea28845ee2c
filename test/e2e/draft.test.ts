import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { project } from '../support/project.ts';

test('faults go back once, what is left of them is named, and nothing is overwritten or started', async () => {
  const p = project({
    files: { 'idea.txt': Buffer.from('\uFEFFA café menu', 'utf16le'), 'ROADMAP.draft.md': 'mine' },
    agents: { planner: (a) => `Sure!\n\n- [ ] T${a.turn}: Menu (after: T9)\n  - Done when: it shows` },
  });
  expect(await p.run('draft', '--from', 'idea.txt')).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/ROADMAP\.draft-2\.md[^]*T2 comes after T9, which is no task/),
    stderr: expect.stringContaining('Asking drafter'),
  });
  expect(p.calls().map(({ prompt }) => prompt)).toEqual([
    expect.stringContaining('A café menu'),
    expect.stringContaining('The roadmap already has a task T1'),
  ]);
  expect(readFileSync(join(p.root, 'ROADMAP.draft-2.md'), 'utf8')).toMatch(/^- \[ \] T2: Menu/);
  expect([p.git('status', '--porcelain'), existsSync(p.state('jobs'))]).toEqual(['?? ROADMAP.draft-2.md', false]);

  expect(await p.run('draft', 'More', '--out', 'ROADMAP.md')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('exists, and is left as it is'),
  });
  expect(p.calls()).toHaveLength(2);
});
