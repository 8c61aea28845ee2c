import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { project } from '../support/project.ts';
import { until } from '../support/wait.ts';

const TWO = '- [ ] T1: First\n- [ ] T2: Second\n';

test('git clean, under a running agent and after its job, starts no second implementer and lifts no hold', async () => {
  const p = project({ agents: { implementer: (agent) => agent.gate().then(() => agent.write('work.txt')) } });
  await p.run('hold', 'T1');
  await p.run('tick');
  await until(() => p.calls().length === 1);
  p.git('clean', '-xfd');
  expect((await p.json('status')).jobs).toMatchObject([{ task: 'T1', pid: expect.any(Number) }]);
  expect((await p.json('tick')).plan.dispatch).toEqual([]);

  const result = p.state('jobs', p.ledger().changes[0].jobs[0].id, 'result.json');
  p.git('clean', '-xfd');
  p.open();
  await until(() => existsSync(result));
  expect(p.git('status', '--porcelain')).toBe('');
  p.git('clean', '-xfd');
  expect((await p.toIdle()).code).toBe(3);
  expect([p.merged(), p.calls('implementer').length]).toEqual([[], 1]);
  expect((await p.json('why', 'T1')).chain).toMatchObject([{ reason: 'held' }]);
});

test("a command reaches the one ledger from a linked worktree, a subfolder and a task's folder", async () => {
  const p = project({ roadmap: `${TWO}- [ ] T3: Third\n`, files: { 'deep/er/file': '' } });
  const linked = join(p.home, 'feature');
  p.git('worktree', 'add', '--quiet', '-b', 'feature', linked);
  await p.run('-C', join(linked, 'deep'), 'hold', 'T1');
  await p.step();
  await p.run('-C', join(p.root, 'deep', 'er'), 'hold', 'T2');
  const nested = join(p.worktree('T1'), 'vendored');
  mkdirSync(nested);
  p.gitIn(nested, 'init', '--quiet');
  await p.run('-C', nested, 'cancel', 'T3');
  await p.run('-C', linked, 'pause');
  expect(p.ledger()).toMatchObject({
    mode: 'paused',
    decisions: [{ held: true }, { held: true }, { cancelled: true }],
  });
  expect(existsSync(join(linked, '.orchestrator', 'state'))).toBe(false);
});

test('a remote that is gone is in the tick, once, and in status and why until it is back', async () => {
  const p = project();
  await p.run('pause');
  await p.run('tick');
  await p.run('resume');
  p.git('remote', 'set-url', 'origin', join(p.home, 'gone.git'));
  const cause = 'does not appear to be a git repository';
  expect(await p.run('tick')).toMatchObject({ code: 1, stdout: expect.stringContaining(cause) });
  expect((await p.run('tick')).stdout).not.toContain(cause);
  for (const args of [['status'], ['why', 'T1']]) {
    const { stdout } = await p.run(...args);
    expect([stdout.includes(cause), stdout.includes('next: implementing')]).toEqual([true, false]);
  }

  p.git('remote', 'set-url', 'origin', String(p.remote));
  expect((await p.json('tick', '--dry-run')).plan.dispatch).toEqual(['T1']);
  await p.step();
  expect((await p.json('status')).action_items).toEqual([]);
  expect((await p.run('why', 'T1')).stdout).toContain(p.worktree('T1'));
  writeFileSync(p.state('ledger.json'), '');
  expect((await p.run('tick')).stdout).toContain('ledger.json was damaged');
});
