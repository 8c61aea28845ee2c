import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { alive } from '../../support/processes.ts';
import { COMMAND, project } from '../../support/project.ts';
import { until } from '../../support/wait.ts';

const posix = test.skipIf(process.platform === 'win32');
const outcomes = (p) => p.ledger().changes[0].jobs.map(({ result }) => result?.outcome);
const childOf = (p) =>
  until(() => existsSync(join(p.home, 'child')) && Number(readFileSync(join(p.home, 'child'), 'utf8')));

/** Ignores SIGTERM, as does its grandchild, which has a process group of its own. */
const stubborn = (a) => {
  process.on('SIGTERM', () => {});
  const code =
    "process.on('SIGTERM', () => {}); require('fs').writeFileSync(process.argv[1], String(process.pid)); setInterval(() => {}, 1000)";
  a.spawn(process.execPath, ['-e', code, `${a.home}/child`], { detached: true, stdio: 'ignore' });
  return a.gate();
};

posix('a silent agent and its stubborn grandchild are all gone before the slot is free', async () => {
  const p = project({ config: { limits: { idle_timeout: '4s' } }, agents: { implementer: stubborn } });
  await p.run('tick');
  const child = await childOf(p);
  await p.jobsEnded();
  expect([alive(p.calls()[0].pid), alive(child)]).toEqual([false, false]);
  await p.run('pause');
  await p.run('tick');
  expect(outcomes(p)).toMatchObject([
    { kind: 'unavailable', unavailable: { cause: 'crash', detail: expect.stringContaining('silent for 4s') } },
  ]);
});

posix("`kill 0` stops short of the supervisor, and a stranger's signal to it counts as a death", async () => {
  const p = project({
    config: { checks: ['trap "" TERM; kill 0'] },
    agents: {
      implementer: async (a) => {
        if (a.turn === 1) return (process.kill(process.ppid, 'SIGTERM'), a.gate());
        process.on('SIGTERM', () => {});
        await new Promise((resolve) => a.spawn('sh', ['-c', 'kill 0']).on('exit', resolve));
        return a.write('T1.txt');
      },
    },
  });
  for (let step = 0; step < 3; step++) await p.step();
  await p.run('pause');
  await p.run('tick');
  expect(outcomes(p)).toMatchObject([{ kind: 'lost' }, { kind: 'done' }, { kind: 'checked', pass: true }]);
});

test('a check that hangs is ended at the deadline, and has failed', async () => {
  const p = project();
  await p.step();
  p.configure({ checks: [['node', '-e', 'setInterval(() => {}, 1000)']], limits: { job_timeout: '3s' } });
  await p.step();
  await p.run('pause');
  await p.run('tick');
  expect(JSON.stringify(outcomes(p)[1])).toContain('past its deadline of 3s');
  expect(outcomes(p)[1].pass).not.toBe(true);
});

posix('when a supervisor is killed, a tick ends its orphans and the task goes on in the same worktree', async () => {
  const p = project({
    agents: {
      implementer: (a) =>
        a.turn === 1 ? (a.write('half.txt'), a.write(`${a.home}/child`, String(a.pid)), a.gate()) : undefined,
    },
  });
  await p.run('tick');
  const agent = await childOf(p);
  process.kill((await p.json('status')).jobs[0].pid, 'SIGKILL');
  expect((await p.toIdle()).code).toBe(0);
  expect(alive(agent)).toBe(false);
  expect(p.filesOnBase()).toContain('half.txt');
});

posix("jobs go on when the tick's process group is ended", async () => {
  const p = project({ agents: { implementer: async (a) => (await a.gate(), a.write('T1.txt')) } });
  const group = execa('sh', ['-c', '"$0" "$1" tick && sleep 100', process.execPath, COMMAND], {
    cwd: p.root,
    env: p.env,
    extendEnv: false,
    detached: true,
    reject: false,
  });
  await until(() => p.calls().length === 1);
  process.kill(-Number(group.pid), 'SIGKILL');
  await group;
  p.open();
  await p.jobsEnded();
  expect((await p.json('tick', '--dry-run')).plan.actions).toMatchObject([{ kind: 'verify' }]);
});

test('an expired login with twenty tasks ready costs one wave, blocks no task and raises one action item', async () => {
  const roadmap = Array.from({ length: 20 }, (_, index) => `- [ ] T${index + 1}: Task\n`).join('');
  const p = project({ roadmap, agents: { implementer: () => process.exit(75) } });
  await p.step();
  expect((await p.step()).actions).toEqual([]);
  const { tasks, action_items } = await p.json('status');
  expect([p.calls().length, action_items.length, tasks.filter(({ state }) => state === 'blocked').length]).toEqual([
    2, 1, 0,
  ]);
});

test('a secret that a check prints reaches no file, and the admin token reaches no check', async () => {
  const secret = 'hunter2-hunter2-hunter2';
  const check =
    'const s = process.env.ORCHESTRATOR_ADMIN_TOKEN ? "the admin token" : process.env.DEPLOY_TOKEN; process.stdout.write(s.slice(0, 9)); setTimeout(() => { console.log(s.slice(9)); process.exit(1) }, 30)';
  const p = project({
    env: { DEPLOY_TOKEN: secret, ORCHESTRATOR_ADMIN_TOKEN: 'not-for-a-check-to-use' },
    config: { checks: [['node', '-e', check]] },
  });
  for (let step = 0; step < 3; step++) await p.step();
  const files = readdirSync(join(p.root, '.orchestrator'), { recursive: true, encoding: 'utf8' }).map((name) =>
    join(p.root, '.orchestrator', name),
  );
  const texts = files.filter((path) => statSync(path).isFile()).map((path) => readFileSync(path, 'utf8'));
  expect(texts.filter((text) => text.includes(secret))).toEqual([]);
  expect(outcomes(p)[1].checks[0].output).toBe('***');
});
