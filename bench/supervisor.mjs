import { execFileSync } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { megabytes, until } from './support/measure.mjs';
import { checklist, repository } from './support/repository.mjs';

const WAITS = { implementer: 'an implementer', check: 'the checks', reviewer: 'a reviewer' };

/** The resident memory of a supervisor whose program has been silent for a while, beside that of a Node that only waits. */
export async function measure() {
  // The first job of each kind on an installation also compiles its code.
  repository(checklist(1)).run('run', '--until-idle');
  const pids = [];
  for (const role of Object.keys(WAITS)) {
    const project = repository(checklist(100));
    project.stall(role);
    project.run('tick', '--wake');
    await until(() => project.calls().includes(role), `the ${role} to start`);
    pids.push(JSON.parse(project.run('status', '--json')).jobs[0].pid);
  }
  await sleep(15_000);
  const bare = execFileSync(process.execPath, ['-p', 'process.memoryUsage.rss() / 1024'], { env: {} });
  return Object.values(WAITS).map((what, index) => ({
    figure: `Supervisor waiting for ${what}, beside an empty Node process`,
    baseline: `${Math.round(megabytes(bare))} MB`,
    value: megabytes(execFileSync('ps', ['-o', 'rss=', '-p', String(pids[index])])),
    unit: ' MB',
    limit: 60,
  }));
}
