import { existsSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { runnerNamed } from '../../config/runners.ts';
import type { JobSpec } from '../../engine/dispatch/job-spec.ts';
import type { Runner } from '../../engine/ports.ts';
import { shellWord } from '../../model/command.ts';
import { digest } from '../../model/digest.ts';
import { messageOf } from '../../model/errors.ts';
import type { JobState } from '../../model/job.ts';
import { SECOND } from '../../model/time.ts';
import { detach } from '../../os/process/detach.ts';
import { createExclusive, readIfPresent, writeAtomic } from '../../os/files.ts';
import {
  claimFolder,
  isFrozen,
  type JobFolder,
  jobFolder,
  showsLife,
  survivorsOf,
  writeSpec,
} from '../../store/job-folder.ts';
import { readResult } from '../../store/job-result.ts';
import { conclude, TIME_TO_STOP } from '../local.ts';
import { cancel, lookUp, SlurmError, type SlurmJob, submit } from './client.ts';
import { lostOutcome, refusedOutcome } from './outcomes.ts';
import { environmentForSlurm, requirePaths, supervisorCommand, withheldNotice } from './submission.ts';

/** `run` observes every few seconds between ticks, which is more than a controller should be asked. */
const ANSWER_KEEPS = 30 * SECOND;

/** Runs each job's supervisor as a batch job. Slurm and the job's folder say how it stands; no pid is ever judged. */
export function slurmRunner(root: string): Runner {
  let answer = { at: -Infinity, asked: [] as string[], jobs: new Map<string, SlurmJob>() };
  let outage: { at: number; error: SlurmError } | undefined;

  /** Each call to a controller that is down takes seconds, and a tick has a deadline. */
  async function reach<T>(request: () => Promise<T>): Promise<T> {
    if (outage && performance.now() - outage.at < ANSWER_KEEPS) throw outage.error;
    return request().catch((error: unknown) => {
      if (error instanceof SlurmError && error.unreachable) outage = { at: performance.now(), error };
      throw error;
    });
  }

  /** The cached answer is used only if it shows every job alive, since acting on that frees and starts nothing. */
  async function ask(names: string[]): Promise<Map<string, SlurmJob>> {
    const alive = names.every((name) => (answer.jobs.get(name)?.phase ?? 'over') !== 'over');
    if (!alive || performance.now() - answer.at > ANSWER_KEEPS)
      answer = { asked: names, jobs: await reach(() => lookUp(names)), at: performance.now() };
    return answer.jobs;
  }

  return {
    async observe(jobs) {
      const folders = jobs.map(({ id }) => [id, jobFolder(root, id)] as const);
      const open = folders.flatMap(([, folder]) => (existsSync(folder.result) ? [] : [slurmName(folder)]));
      const listed = open.length === 0 ? new Map<string, SlurmJob>() : await ask(open).catch(messageOf);
      const unknown = (error: unknown): JobState => ({ state: 'unknown', reason: messageOf(error) });
      const states = folders.map(async ([id, folder]) => [id, await stateOf(folder, listed).catch(unknown)] as const);
      return new Map(await Promise.all(states));
    },
    async start(spec) {
      const folder = jobFolder(root, spec.job.id);
      await writeSpec(folder, spec);
      await mkdir(spec.worktrees, { recursive: true });
      // First, so that it also covers a tick that dies in sbatch.
      await detach('supervisor', [root, spec.job.id, '--wake'], { cwd: root });
      const id = await reach(() => submitJob(root, folder, spec)).catch(async (error: unknown) => {
        // Slurm may have taken the job and lost its reply. Whoever claims the folder first decides whether it runs.
        if (await claimFolder(folder)) await conclude(root, spec.job.id, refusedOutcome(spec.job, error));
        throw error;
      });
      await writeAtomic(folder.submitted, id);
    },
    async end(job, as) {
      const folder = jobFolder(root, job.id);
      const last = answer.jobs.get(slurmName(folder));
      const released = answer.asked.includes(slurmName(folder)) && !holdsNode(last);
      answer.at = -Infinity;
      await mkdir(folder.path, { recursive: true });
      // Before the signal, which the supervisor would otherwise take for a pre-emption.
      await createExclusive(folder.ending, as);
      const began = !(await claimFolder(folder));
      // A job that scancel misses still ends: it reads the folder.
      await reach(() => cancel(slurmName(folder))).catch(() => undefined);
      if (began && !(await hasEnded(folder, released))) {
        throw new Error(`Slurm has yet to end job ${job.id}. A later tick looks again`);
      }
      const cancelled = (await readIfPresent(folder.ending)) === 'cancelled';
      await conclude(root, job.id, cancelled ? { kind: 'cancelled' } : await lostOutcome(job, folder, last, began));
    },
  };
}

/** The folder is in it, so that two repositories never share a name. */
function slurmName({ id, path }: JobFolder): string {
  return `orchestrator-${id}-${digest(path).slice(0, 8)}`;
}

async function submitJob(root: string, folder: JobFolder, { job, config, worktrees }: JobSpec): Promise<string> {
  const { runner: name = '' } = job;
  const runner = runnerNamed(config, name);
  if (!runner) throw new Error(`runners.${name} is no longer in the config`);
  const notice = withheldNotice(config, name, runner);
  const script = [
    ...requirePaths([folder.spec, worktrees, ...supervisorCommand()]),
    ...(notice === undefined ? [] : [`echo ${shellWord(notice)}`]),
    `exec ${supervisorCommand(root, job.id).map(shellWord).join(' ')}`,
  ];
  const env = environmentForSlurm(config, runner);
  return submit({ name: slurmName(folder), script, options: runner.options, log: folder.log, cwd: root, env });
}

/** `listed` was read before the result is, and is the error's message if Slurm gave no answer. */
async function stateOf(folder: JobFolder, listed: Map<string, SlurmJob> | string): Promise<JobState> {
  const seen = typeof listed === 'string' ? undefined : listed.get(slurmName(folder));
  const claimed = existsSync(folder.claim);
  const result = await readResult(folder);
  if (result) return { state: 'finished', result };
  if (typeof listed === 'string') return { state: 'unknown', reason: listed };
  // No deadline runs until a supervisor does, so a node that hangs before then must count as a wait.
  if (seen?.phase === 'running' && !claimed)
    return { state: 'queued', reason: `${seen.state} on ${seen.node}, not begun` };
  if (seen?.phase === 'running')
    return (await isFrozen(folder))
      ? { state: 'abandoned' }
      : { state: 'running', host: seen.node, survivors: await survivorsOf(folder) };
  // A job that has been requeued by hand would wait only to find its folder claimed.
  if (seen?.phase === 'queued' && (!claimed || holdsNode(seen))) return { state: 'queued', reason: seen.reason };
  // Slurm gives up on a node that it cannot reach, where the job may well go on writing.
  if (claimed) return (await showsLife(folder)) ? { state: 'running' } : { state: 'abandoned' };
  return { state: seen || existsSync(folder.submitted) ? 'abandoned' : 'unstarted' };
}

function holdsNode(job: SlurmJob | undefined): boolean {
  return job?.phase === 'running' || job?.state === 'SUSPENDED';
}

/** Only a result, or Slurm and the claim together, show that nothing of the job is left. */
async function hasEnded(folder: JobFolder, released: boolean): Promise<boolean> {
  if (existsSync(folder.result)) return true;
  if (released && !(await showsLife(folder))) return true;
  for (const end = Date.now() + TIME_TO_STOP; !existsSync(folder.result) && Date.now() < end;) await sleep(50);
  return existsSync(folder.result);
}
