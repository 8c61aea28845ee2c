import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { COMMAND, project } from '../support/project.ts';
import { until } from '../support/wait.ts';

test('run acts on what the owner says from elsewhere, long before its next interval', async () => {
  const p = project({ config: { interval: '12h' }, agents: { implementer: (agent) => agent.gate() } });
  await p.run('pause');
  const loop = execa(process.execPath, [COMMAND, 'run'], { cwd: p.root, env: p.env, extendEnv: false, reject: false });
  onTestFinished(async () => {
    loop.kill();
    await loop;
  });
  await until(async () => (await p.json('status')).last_tick, 'the first tick');
  await p.run('resume');
  await until(() => p.calls().length > 0, 'the implementer');
  expect(p.calls()).toMatchObject([{ role: 'implementer', task: 'T1' }]);
});

test.skipIf(process.platform === 'win32').each([
  ['SIGINT', ['--until-idle'], 130],
  ['SIGTERM', ['--until-idle'], 143],
  ['SIGINT', [], 0],
] as const)('%s ends run %j with %i', async (signal, flags, code) => {
  const p = project({ agents: { implementer: (agent) => agent.gate() } });
  const options = { cwd: p.root, env: p.env, extendEnv: false, reject: false, forceKillAfterDelay: false } as const;
  const loop = execa(process.execPath, [COMMAND, 'run', ...flags], options);
  await until(() => p.calls().length > 0, 'the implementer');
  loop.kill(signal);
  expect((await loop).exitCode).toBe(code);
});
