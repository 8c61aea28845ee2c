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
