import { tokenVariables } from '../../forge/registry.ts';
import { type Command, showCommand } from '../../model/command.ts';
import type { CheckResult } from '../../model/job.ts';
import { printable, tail } from '../../model/text.ts';
import { takeMachineLock } from '../../os/machine-lock.ts';
import { runProgram } from '../../os/run-program.ts';
import { type JobContext, jobVariables, Stopped } from '../context.ts';

export interface Place {
  cwd: string;
  env: Record<string, string>;
}

export interface Ran {
  exitCode: number;
  ms: number;
  /** The end of all its output, and of its standard output alone. */
  output: string;
  stdout: string;
}

const KEPT = 6000;

/** Runs one of the owner's commands. One that is still running at the job's deadline has failed. */
export async function runCommand(context: JobContext, command: Command, { cwd, env }: Place): Promise<Ran> {
  const { log, signal } = context;
  const began = performance.now();
  // These commands run what an agent wrote.
  const { config } = context.spec;
  const outsiders = Object.values(config.harnesses).flatMap((harness) =>
    harness.kind === 'external' ? harness.token_env : [],
  );
  const hidden = [...tokenVariables(config), ...outsiders, 'ORCHESTRATOR_ADMIN_TOKEN'];
  const inherited = Object.entries(process.env).filter(([name]) => !hidden.includes(name));
  let [output, stdout] = ['', ''];
  signal.throwIfAborted();
  log.heading(`$ ${showCommand(command)}`);
  const ran = await runProgram(command, {
    cwd,
    env: { ...Object.fromEntries(inherited), ...jobVariables(context), ...env },
    signal,
    keepChildren: true,
    onOutput(text, stream) {
      log.write(text);
      output = (output + text).slice(-2 * KEPT);
      if (stream === 'stdout') stdout = (stdout + text).slice(-2 * KEPT);
    },
  });
  const stopped: unknown = signal.reason;
  const late =
    ran.aborted && stopped instanceof Stopped && stopped.outcome.kind === 'failed' ? stopped.outcome.reason : undefined;
  if (late === undefined) signal.throwIfAborted();
  const end = (text: string): string => tail(printable(log.mask(late ? `${text}\nEnded: ${late}` : text)).trim(), KEPT);
  const exitCode = late === undefined ? ran.exitCode : 124;
  if (exitCode !== 0) log.heading(late ?? `exit ${exitCode}`);
  return { exitCode, ms: Math.round(performance.now() - began), output: end(output), stdout: end(stdout) };
}

/** Runs commands in order, as far as the first that fails. */
export async function runChecks(
  context: JobContext,
  source: CheckResult['source'],
  commands: Command[],
  place: Place,
): Promise<CheckResult[]> {
  const results: CheckResult[] = [];
  for (const command of commands) {
    const { exitCode, ms, output } = await runCommand(context, command, place);
    const pass = exitCode === 0;
    results.push({ source, command: showCommand(command), pass, ms, output: pass ? tail(output, 400) : output });
    if (!pass) break;
  }
  return results;
}

/** Runs `action` under a machine-wide lock, if one is named. The lock is let go once the job's processes are gone. */
export async function underLock<T>(
  context: JobContext,
  name: string | undefined,
  action: (env: Record<string, string>) => Promise<T>,
): Promise<T> {
  if (name === undefined) return action({});
  const { spec, root, signal, log } = context;
  const lock = await takeMachineLock(name, {
    purpose: `${spec.assignment?.task.id ?? spec.base} in ${root}`,
    signal,
    onWait: (holder) => log.heading(`waiting for the lock "${name}", held for ${holder}`),
  });
  if (!lock) throw signal.reason;
  try {
    return await action(lock.env);
  } finally {
    // A lock that is not released is freed by itself, when the last of those processes goes.
    if (await context.endProcesses()) await lock.release();
  }
}
