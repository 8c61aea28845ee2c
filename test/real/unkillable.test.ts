import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished } from 'vitest';
import { findProgram } from '../../src/os/paths.ts';
import { jobFolder } from '../../src/store/job-folder.ts';
import { needing } from '../support/component.ts';
import { COMMAND, project } from '../support/project.ts';
import { writeFiles } from '../support/temp.ts';
import { until } from '../support/wait.ts';

const NAMESPACE = ['--map-root-user', '--pid', '--kill-child', '--mount-proc'];
const test = needing('A process namespace', spawnSync('unshare', [...NAMESPACE, 'true']).status === 0);

// The first process of a namespace takes no signal from inside it, not even SIGKILL. Here it joins the job.
test('a process that cannot be killed holds its slot and is an action item, until it has gone', async () => {
  const p = project({ agents: { implementer: async (a) => (await a.gate(), a.write('T1.txt')) } });
  const options = { env: p.env, extendEnv: false, reject: false };
  const script = 'echo up; read marker; exec env "$marker=1" sleep 600';
  const namespace = execa(findProgram('unshare')!, [...NAMESPACE, 'sh', '-c', script], options);
  onTestFinished(() => void namespace.kill('SIGKILL'));
  await new Promise((resolve) => namespace.stdout.once('data', resolve));
  const first = readFileSync(`/proc/${namespace.pid}/task/${namespace.pid}/children`, 'utf8').trim();
  const enter = ['--target', first, '--user', '--mount', '--pid', '--preserve-credentials'];
  const run = execa(
    findProgram('nsenter')!,
    [...enter, process.execPath, COMMAND, '-C', p.root, 'run', '--until-idle'],
    options,
  );

  await until(() => p.calls().length === 1);
  namespace.stdin.write(`${jobFolder(p.root, p.ledger().changes[0].jobs[0].id).marker}\n`);
  await until(() => readFileSync(join('/proc', first, 'comm'), 'utf8') === 'sleep\n');
  writeFiles(p.home, { 'gate.open': '' });
  expect(await run).toMatchObject({
    exitCode: 3,
    stdout: expect.stringMatching(/could not be killed[^]*ps -f -p 1\n/),
  });
  expect(p.ledger().changes[0].jobs.map(({ result }) => result)).toEqual([undefined]);

  namespace.kill('SIGKILL');
  await namespace;
  expect((await p.toIdle()).code).toBe(0);
});
