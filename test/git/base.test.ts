import { expect, test } from 'vitest';
import { project } from '../support/project.ts';

test("with no usual name, the base is the only branch, and never just the owner's current one", async () => {
  const p = project({ remote: false });
  p.git('branch', '-m', 'develop');
  p.git('branch', 'orchestrator/T9');
  expect((await p.json('tick', '--dry-run')).plan.dispatch).toEqual(['T1']);

  p.git('switch', '--quiet', '--create', 'my-wip');
  const { code, stderr } = await p.run('tick');
  expect(code).toBe(2);
  expect(stderr).toMatch(/any of develop, my-wip could be.*base: develop/s);
});

test('a branch named "orchestrator" is refused, here or on the remote, with a command that mends it', async () => {
  const p = project({ roadmap: '- [x] T1: First\n' });
  p.git('branch', 'orchestrator');
  p.gitIn(p.home, '-C', 'origin.git', 'branch', 'orchestrator');
  for (const cause of ['"orchestrator" keeps', '"orchestrator" on origin keeps']) {
    const { code, stderr } = await p.run('tick');
    expect([code, stderr]).toEqual([2, expect.stringContaining(cause)]);
    p.git(...stderr.split('Rename it: git ')[1].split(' '));
  }
  expect((await p.run('tick')).code).toBe(0);
});
