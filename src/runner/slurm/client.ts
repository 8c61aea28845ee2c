import { execa } from 'execa';
import { oneLine } from '../../model/text/text.ts';
import { SECOND } from '../../model/time.ts';

/** What Slurm says of a job. */
export interface SlurmJob {
  id: string;
  phase: 'queued' | 'running' | 'over';
  /** Slurm's own word, such as NODE_FAIL. */
  state: string;
  node: string;
  reason: string;
}

export interface Submission {
  name: string;
  /** Lines for sh. Slurm stores them. */
  script: string[];
  options: string[];
  /** The file that gets its output. */
  log: string;
  cwd: string;
  env: NodeJS.ProcessEnv;
}

export class SlurmError extends Error {
  /** The controller did not answer, so what was asked may or may not have happened. */
  readonly unreachable: boolean;

  constructor(message: string, unreachable: boolean) {
    super(message);
    this.unreachable = unreachable;
  }
}

const TIMEOUT = 30 * SECOND;
const UNREACHABLE = /unable to contact|timed out|connection (refused|failure)|zero bytes were|standby mode/i;
const QUEUED = /^(PENDING|CONFIGURING|SUSPENDED|REQUEUE\w*|RESV_DEL_HOLD|SPECIAL_EXIT)$/;
/** A state that is not known here counts as running, which frees nothing. */
const OVER = /^(BOOT_FAIL|CANCELLED|COMPLETED|DEADLINE|FAILED|NODE_FAIL|OUT_OF_MEMORY|PREEMPTED|REVOKED|TIMEOUT)$/;
const LIVELIEST_LAST = ['over', 'queued', 'running'];

/** Returns Slurm's id for the job. */
export async function submit({ name, script, options, log, cwd, env }: Submission): Promise<string> {
  const own = [
    '--no-requeue',
    '--parsable',
    `--job-name=${name}`,
    `--chdir=${cwd}`,
    `--output=${log.replaceAll('%', '%%')}`,
    '--open-mode=append',
  ];
  const input = ['#!/bin/sh', ...script, ''].join('\n');
  return (await call('sbatch', [...options, ...own], { env, input })).trim().replace(/;.*/, '');
}

/** By name, in one call. Slurm forgets a job some minutes after its end. */
export async function lookUp(names: string[]): Promise<Map<string, SlurmJob>> {
  const args = ['--me', '--all', '--noheader', '--states=all', `--name=${names.join(',')}`, '--format=%j|%i|%T|%N|%r'];
  const jobs = (await call('squeue', args)).split('\n').flatMap((line): Array<[string, SlurmJob]> => {
    const [name = '', id = '', state = '', node = '', ...reason] = line.trim().split('|');
    if (!names.includes(name)) return [];
    const phase = OVER.test(state) ? 'over' : QUEUED.test(state) ? 'queued' : 'running';
    return [[name, { id, phase, state, node, reason: oneLine(state === 'PENDING' ? reason.join('|') : state) }]];
  });
  // An sbatch that outlives its tick can add a twin, which finds the folder claimed and leaves.
  return new Map(jobs.toSorted(([, a], [, b]) => LIVELIEST_LAST.indexOf(a.phase) - LIVELIEST_LAST.indexOf(b.phase)));
}

export async function cancel(name: string): Promise<void> {
  await call('scancel', [`--user=${process.getuid?.()}`, `--name=${name}`]);
}

async function call(
  program: string,
  args: string[],
  { env = process.env, input = '' }: { env?: NodeJS.ProcessEnv; input?: string } = {},
): Promise<string> {
  // The owner's defaults would hide a live job or its errors, or make a command wait.
  const kept = Object.entries(env).filter(
    ([name]) => !/^(SQUEUE_|SCANCEL_|SBATCH_(WAIT|ARRAY_INX|CLUSTERS|ERROR)$)/.test(name),
  );
  const options = { env: Object.fromEntries(kept), extendEnv: false, input, reject: false, timeout: TIMEOUT };
  const ran = await execa(program, args, { ...options, killSignal: 'SIGKILL' });
  if (!ran.failed) return ran.stdout;
  if (ran.code === 'ENOENT')
    throw new SlurmError(`${program} is not on the PATH. Install Slurm's client, or add its folder to the PATH`, false);
  if (ran.timedOut) throw new SlurmError(`${program} got no answer from Slurm's controller`, true);
  const said = oneLine(ran.stderr.replaceAll(new RegExp(`^${program}: (error: )?`, 'gm'), '')) || ran.shortMessage;
  throw new SlurmError(`${program} failed: ${said}`, UNREACHABLE.test(ran.stderr));
}
