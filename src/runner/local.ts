import { existsSync } from 'node:fs';
import { mkdir, open, writeFile } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { worktreesFolder } from '../git/checkout.ts';
import { removeJobScratch } from '../git/scratch.ts';
import { messageOf } from '../model/errors.ts';
import type { JobState, Outcome } from '../model/job.ts';
import type { Runner } from '../engine/ports.ts';
import { SECOND } from '../model/time.ts';
import { detach } from '../os/process/detach.ts';
import { createExclusive, readJsonIfWhole } from '../os/files.ts';
import { identify, isAlive, isLocal, ownIdentity, type ProcessIdentity, seemsAlive } from '../os/process/identity.ts';
import {
  claimantOf,
  claimFolder,
  endJobProcesses,
  isFrozen,
  type JobFolder,
  jobFolder,
  lastPulse,
  showsLife,
  survivorsOf,
  writeResult,
  writeSpec,
} from '../store/job-folder.ts';
import { readResult } from '../store/job-result.ts';

/** How long a signalled supervisor has to write its result. */
export const TIME_TO_STOP = 8 * SECOND;
const WILL_NOT_END = 'some of its processes will not end';

/** Runs each job as a detached supervisor on this machine. */
export function localRunner(root: string): Runner {
  return {
    async observe(jobs) {
      const unknown = (error: unknown): JobState => ({ state: 'unknown', reason: messageOf(error) });
      return new Map(
        await Promise.all(jobs.map(async ({ id }) => [id, await stateOf(jobFolder(root, id)).catch(unknown)] as const)),
      );
    },
    async start(spec) {
      const folder = jobFolder(root, spec.job.id);
      await writeSpec(folder, spec);
      const log = await open(folder.log, 'a');
      const pid = await detach('supervisor', [root, spec.job.id], { cwd: root, output: log.fd }).finally(() =>
        log.close(),
      );
      await writeFile(folder.spawned, JSON.stringify(identify(pid)));
    },
    async end({ id }, as) {
      const folder = jobFolder(root, id);
      await mkdir(folder.path, { recursive: true });
      // Before the signal, which the supervisor would otherwise take for a stranger's.
      await createExclusive(folder.ending, as).catch(() => undefined);
      // Claiming the folder keeps out a supervisor that is only now starting.
      if (!(await claimFolder(folder))) await endProcesses(folder);
      await conclude(root, id, { kind: as });
    },
  };
}

/** Cleans up after a job whose supervisor is gone or never began, and gives it a result unless it has one. */
export async function conclude(root: string, id: string, outcome: Outcome): Promise<void> {
  await removeJobScratch(worktreesFolder(root), id);
  await writeResult(jobFolder(root, id), { outcome, ended_at: Date.now(), runs: [] });
}

/** Liveness is read before the result: the other way round, a job that ends in between would look lost. */
async function stateOf(folder: JobFolder): Promise<JobState> {
  const spawned = await readJsonIfWhole<ProcessIdentity>(folder.spawned);
  const supervisor = (await claimantOf(folder)) ?? spawned;
  const alive = supervisor !== undefined && (!isLocal(supervisor) || seemsAlive(supervisor, await lastPulse(folder)));
  const result = await readResult(folder);
  if (result) return { state: 'finished', result };
  if (!supervisor) return { state: existsSync(folder.claim) ? 'abandoned' : 'unstarted' };
  const survivors = await survivorsOf(folder);
  if (survivors) return { state: 'running', pid: alive ? supervisor.pid : undefined, survivors };
  return alive && !(await isFrozen(folder)) ? { state: 'running', pid: supervisor.pid } : { state: 'abandoned' };
}

async function endProcesses(folder: JobFolder): Promise<void> {
  const supervisor = await claimantOf(folder);
  if (supervisor && !isLocal(supervisor)) {
    if (!(await showsLife(folder))) return;
    throw new Error(`job ${folder.id} runs on ${supervisor.host}, and cannot be ended from here. Stop it there`);
  }
  if (await survivorsOf(folder)) throw new Error(WILL_NOT_END);
  const running = (): boolean =>
    supervisor !== undefined && supervisor.pid !== process.pid && isAlive(supervisor) && !existsSync(folder.result);
  // Given the chance, the supervisor records what its agents spent. Windows has no signal that it could handle.
  if (supervisor && running() && process.platform !== 'win32') {
    process.kill(supervisor.pid, 'SIGTERM');
    for (const end = Date.now() + TIME_TO_STOP; running() && Date.now() < end;) await sleep(25);
  }
  if (existsSync(folder.result)) return;

  // Start times count from boot, so those noted before a restart name other processes now.
  const noted =
    supervisor?.boot === ownIdentity().boot ? await readJsonIfWhole<ProcessIdentity[]>(folder.processes) : undefined;
  const seen = [...(noted ?? []), ...(supervisor && running() ? [supervisor] : [])];
  if (!(await endJobProcesses(folder, seen))) throw new Error(WILL_NOT_END);
  if (supervisor && running()) process.kill(supervisor.pid, 'SIGKILL');
}
