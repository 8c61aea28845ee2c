import { existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { project } from '../support/project.ts';
import { writeFiles } from '../support/temp.ts';
import { until, untilItWorks } from '../support/wait.ts';

const TWO = '- [ ] T1: First\n- [ ] T2: Second\n';

test('git clean, under a running agent and after its job, starts no second implementer and lifts no hold', async () => {
  const p = project({ agents: { implementer: (agent) => agent.gate().then(() => agent.write('work.txt')) } });
  // Git fails if the job writes its pulse into a folder that is being removed.
  const clean = () => untilItWorks(() => p.git('clean', '-xfd'));
  await p.run('hold', 'T1');
  await p.run('tick');
  await until(() => p.calls().length === 1);
  await clean();
  expect((await p.json('status')).jobs).toMatchObject([{ task: 'T1', pid: expect.any(Number) }]);
  expect((await p.json('tick')).plan.dispatch).toEqual([]);

  const result = p.state('jobs', p.ledger().changes[0].jobs[0].id, 'result.json');
  await clean();
  p.open();
  await until(() => existsSync(result));
  expect(p.git('status', '--porcelain')).toBe('');
  await clean();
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

test.skipIf(process.platform === 'win32')(
  'a hold and a pause wait neither for a hanging remote nor for the tick that it has caught',
  async () => {
    const p = project({ roadmap: TWO });
    await p.step();
    const hang = 'echo > "$HOME/hanging"; until test -e "$HOME/gate.open"; do sleep 0.1; done; git upload-pack "$@"';
    writeFiles(p.home, { 'hang.sh': hang });
    p.git('config', 'remote.origin.uploadpack', `sh ${join(p.home, 'hang.sh')}`);
    const ticking = p.run('tick');
    try {
      await until(() => existsSync(join(p.home, 'hanging')));
      for (const args of [['hold', 'T1'], ['cancel', 'T2'], ['pause']]) expect((await p.run(...args)).code).toBe(0);
      expect(await p.run('hold', 'T99')).toMatchObject({ code: 2, stderr: expect.stringContaining('no task') });
      expect(await p.json('status')).toMatchObject({ mode: 'paused', tasks: [{ held: true }, { state: 'skipped' }] });
    } finally {
      p.open();
    }
    // It had planned to check both changes.
    expect((await ticking).code).toBe(0);
    expect(readdirSync(p.state('jobs'))).toHaveLength(2);
    await p.run('resume');
    expect((await p.toIdle()).code).toBe(3);
    expect(p.merged()).toEqual([]);
  },
);

test("another clone's branch is neither built on nor done again, until it is deleted", async () => {
  const p = project({
    roadmap: TWO,
    config: { merge: { auto: false } },
    agents: { implementer: (agent) => agent.write(`${agent.task}.txt`, agent.cwd) },
  });
  const laptop = join(p.home, 'laptop');
  p.gitIn(p.home, 'clone', '--quiet', String(p.remote), laptop);
  // The laptop has begun T1, and not T2, when the desktop pushes both.
  await p.run('-C', laptop, 'stop', 'T2');
  await p.run('-C', laptop, 'tick');
  await p.toIdle();
  const pushed = p.git('ls-remote', 'origin');
  await p.run('-C', laptop, 'release', 'T2');
  expect((await p.run('-C', laptop, 'run', '--until-idle')).code).toBe(3);
  const item = { message: expect.stringContaining("another clone's") };
  expect((await p.json('-C', laptop, 'status')).action_items).toMatchObject([item, item]);
  expect([p.git('ls-remote', 'origin'), p.calls('implementer').length]).toEqual([pushed, 3]);

  p.git('push', '--quiet', 'origin', ':orchestrator/T2');
  expect((await p.json('-C', laptop, 'tick')).plan.dispatch).toEqual(['T2']);
  await p.run('-C', laptop, 'stop');
});
