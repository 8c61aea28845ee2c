import { randomUUID } from 'node:crypto';
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Config } from '../../config/config.ts';
import type { SlurmConfig } from '../../config/runners.ts';
import { worktreesFolder } from '../../git/checkout.ts';
import { shellWord } from '../../model/command.ts';
import { messageOf } from '../../model/errors.ts';
import type { Finding } from '../../model/finding.ts';
import { formatDuration, MINUTE, SECOND } from '../../model/time.ts';
import { listIfPresent, removeTree } from '../../os/files.ts';
import { makeIgnoredFolder, statePath } from '../../os/state-folder.ts';
import { cancel, lookUp, type SlurmJob, submit } from './client.ts';
import { whyItNeverBegan } from './outcomes.ts';
import { environmentForSlurm, requirePaths, supervisorCommand, withheldNotice } from './submission.ts';

interface Site {
  root: string;
  config: Config;
}

type Verdict = Omit<Finding, 'check'>;

const PROOF = 'written-on-the-node';

/** Submits a real job to each runner. It proves that a node runs node and git, and shares the folders both ways. */
export async function checkRunners(site: Site, timeout: number = MINUTE): Promise<Finding[]> {
  const findings = Object.entries(site.config.runners).map(async ([name, runner]): Promise<Finding[]> => {
    const check = `runner ${name}`;
    const failed = (error: unknown): Verdict => ({ status: 'fail', message: messageOf(error) });
    const probed = { check, ...(await probe(site, runner, timeout).catch(failed)) };
    const message = withheldNotice(site.config, name, runner);
    return message === undefined ? [probed] : [probed, { check, status: 'warn', message }];
  });
  return (await Promise.all(findings)).flat();
}

async function probe({ root, config }: Site, runner: SlurmConfig, timeout: number): Promise<Verdict> {
  const name = `orchestrator-doctor-${randomUUID().slice(0, 8)}`;
  const folders = [statePath(root, name), join(worktreesFolder(root), `.${name}`)];
  const log = statePath(root, name, 'log');
  const script = [
    'set -e',
    ...requirePaths([...folders, ...supervisorCommand()]),
    `${shellWord(process.execPath)} --version >/dev/null`,
    `git -C ${shellWord(root)} rev-parse --git-dir >/dev/null`,
    ...folders.map((folder) => `: >${shellWord(join(folder, PROOF))}`),
  ];
  try {
    await makeIgnoredFolder(statePath(root));
    for (const folder of folders) await mkdir(folder, { recursive: true });
    await submit({ name, script, options: runner.options, log, cwd: root, env: environmentForSlurm(config, runner) });
    const job = await endOf(name, timeout);
    if (job && job.phase !== 'over') {
      const how = job.phase === 'queued' ? `queued (${job.reason})` : 'running';
      const message = `Slurm took a job, but it was still ${how} after ${formatDuration(timeout)}, so nothing is proved. Try again when the cluster has room`;
      return { status: 'warn', message };
    }
    for (const folder of folders) {
      if ((await listIfPresent(folder)).includes(PROOF)) continue;
      return { status: 'fail', message: await whyItNeverBegan(job, log) };
    }
    return { status: 'ok', message: `a job on ${job?.node ?? 'a node'} shares the repository and its worktrees` };
  } finally {
    // Whatever cut the check short, its job must not be left in the queue.
    await cancel(name).catch(() => undefined);
    await Promise.all(folders.map(removeTree));
  }
}

/** The job as last seen: over, or as it stands when the time runs out. */
async function endOf(name: string, timeout: number): Promise<SlurmJob | undefined> {
  const end = Date.now() + timeout;
  for (let pause = SECOND / 2; ; pause = Math.min(2 * pause, 5 * SECOND)) {
    await sleep(pause);
    const job = (await lookUp([name])).get(name);
    if (!job || job.phase === 'over' || Date.now() >= end) return job;
  }
}
