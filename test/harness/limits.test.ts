import { expect, test } from 'vitest';
import { project } from '../support/project.ts';

test('after a limit, the fallback goes on in the same worktree, and the reviewer is independent of both', async () => {
  const repo = project({
    agents: {
      implementer: (agent) => {
        if (agent.alias === 'spare') return agent.write('second-half.txt', agent.read('first-half.txt'));
        agent.write('first-half.txt', 'begun');
        return "You've hit your weekly limit";
      },
    },
  });
  const { harness } = repo;
  repo.configure({
    harnesses: {
      main: harness('main', 'qwen'),
      spare: harness('spare', 'meta'),
      kin: harness('kin', 'qwen'),
      second: harness('second'),
    },
    roles: { planner: 'second', implementer: ['main', 'spare'], reviewer: ['kin', 'second'] },
  });

  expect(await repo.toIdle()).toMatchObject({ code: 0 });
  expect(repo.onBase('second-half.txt')).toBe('begun');
  const calls = repo.calls().filter(({ role }) => role !== 'planner');
  expect(calls.map(({ alias }) => alias)).toEqual(['main', 'spare', 'second']);
  expect(calls[0]!.prompt).toContain('A plan.');
  expect((await repo.run('standup')).stdout).toMatch(/spare/);
});

test('an expired login with twenty tasks ready costs one wave, blocks nothing and is one action item', async () => {
  const expired = {
    type: 'result',
    subtype: 'success',
    is_error: true,
    result: 'Please run /login',
    api_error_status: 401,
  };
  const repo = project({
    roadmap: Array.from({ length: 20 }, (_, index) => `- [ ] T${index + 1}: Task ${index + 1}\n`).join(''),
    files: { 'expired.cjs': `console.log(${JSON.stringify(JSON.stringify(expired))}); process.exit(1);` },
  });
  const drafter = { kind: 'claude', command: [process.execPath, 'expired.cjs'] };
  repo.configure({ harnesses: { drafter, second: repo.harness('second') } });

  expect(await repo.toIdle()).toMatchObject({ code: 3 });
  const { tasks, action_items } = await repo.json('status');
  expect(repo.ledger().changes.flatMap(({ jobs }) => jobs)).toHaveLength(2);
  expect(tasks.filter(({ state }) => state === 'blocked')).toEqual([]);
  expect(action_items).toMatchObject([{ message: expect.stringContaining('needs a new login') }]);
});
