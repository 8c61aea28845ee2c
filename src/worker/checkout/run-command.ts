import { mkdir, writeFile } from 'node:fs/promises';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { namesSecret } from '../../config/agents/harnesses.ts';
import type { Config } from '../../config/config.ts';
import { tokenVariables } from '../../forge/registry.ts';
import { ownGlobalConfig } from '../../git/own/settings.ts';
import { type Command, showCommand } from '../../model/command.ts';
import type { CheckResult } from '../../model/job.ts';
import { printable, tail } from '../../model/text/text.ts';
import { takeMachineLock } from '../../os/locks/machine-lock.ts';
import { findProgram } from '../../os/paths.ts';
import { runProgram, wrapped } from '../../os/process/run-program.ts';
import { sandboxFault } from '../../sandbox/bubblewrap.ts';
import { sandboxWrapper } from '../../sandbox/sandbox.ts';
import { readEnvFile } from '../../store/config/env-file.ts';
import { type JobContext, jobVariables, Stopped } from '../context.ts';
import { sandboxFolders } from '../sandbox-folders.ts';
import { missingProgram, setupFault } from './setup-fault.ts';
import { testTally } from './tests-run.ts';

export interface Place {
  cwd: string;
  env: Record<string, string>;
  /** Outside the sandbox, if there is one. */
  unconfined?: boolean;
  /** Gets all its output, as it comes. */
  onOutput?: (text: string) => void;
}

export interface Ran {
  exitCode: number;
  ms: number;
  /** The end of all its output, and of its standard output alone. */
  output: string;
  stdout: string;
}

const KEPT = 6000;
const NO_TEST = 'Error: the proof ran no test, so it shows nothing. Add the test that it selects.';

/** Runs one of the owner's commands. One that is still running at the job's deadline has failed. */
export async function runCommand(context: JobContext, command: Command, place: Place): Promise<Ran> {
  const { log, signal } = context;
  const began = performance.now();
  const { root, spec } = context;
  const { cwd } = place;
  const config = place.unconfined ? { ...spec.config, sandbox: undefined } : spec.config;
  const folders = sandboxFolders(context, 'commands');
  const env = {
    ...(await inherited(root, config)),
    GIT_CONFIG_GLOBAL: await globalGitConfig(folders.temp),
    ...jobVariables(context),
    ...place.env,
  };
  const sandbox = await sandboxWrapper(config, {
    ...folders,
    root,
    cwd,
    env,
    commands: [command],
  });
  let [output, stdout] = ['', ''];
  signal.throwIfAborted();
  log.heading(`$ ${showCommand(command)}`);
  const ran = await runProgram(wrapped(command, sandbox), {
    cwd,
    env,
    signal,
    keepChildren: true,
    onOutput(text, stream) {
      log.write(text);
      place.onOutput?.(text);
      output = (output + text).slice(-2 * KEPT);
      if (stream === 'stdout') stdout = (stdout + text).slice(-2 * KEPT);
    },
  });
  const stopped: unknown = signal.reason;
  const late =
    ran.aborted && stopped instanceof Stopped && stopped.outcome.kind === 'failed' ? stopped.outcome.reason : undefined;
  if (late === undefined) signal.throwIfAborted();
  const fault = sandbox && sandboxFault(ran.exitCode, output);
  if (fault) throw setupFault(`${fault}. Mend that, or set sandbox: false`);
  const end = (text: string): string => tail(printable(log.mask(late ? `${text}\nEnded: ${late}` : text)).trim(), KEPT);
  const exitCode = late === undefined ? ran.exitCode : 124;
  if (exitCode !== 0) log.heading(late ?? `exit ${exitCode}`);
  if (exitCode !== 0 && sandbox && /read-only file system|EROFS/i.test(output))
    log.heading('it ran in the sandbox. To let it write a folder, list that under sandbox.write');
  return { exitCode, ms: Math.round(performance.now() - began), output: end(output), stdout: end(stdout) };
}

/** The job's own, so that a test which runs `git config --global` does not rewrite the owner's. */
async function globalGitConfig(temp: string): Promise<string> {
  const path = join(temp, '.gitconfig');
  if (existsSync(path)) return path;
  await mkdir(temp, { recursive: true });
  await writeFile(path, ownGlobalConfig());
  return path;
}

/** These commands run what an agent wrote, so they get no token of the orchestrator's. */
async function inherited(root: string, config: Config): Promise<NodeJS.ProcessEnv> {
  const hidden = [...ownTokens(config), ...(await withheldVariables(root, config))];
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => !hidden.includes(name)));
}

/** What the sandbox keeps from commands until `sandbox.env` lists it: secrets, and all that is in the `env_file`. */
export async function withheldVariables(root: string, config: Config): Promise<string[]> {
  if (!config.sandbox) return [];
  const names = [...Object.keys(await readEnvFile(root, config)), ...Object.keys(process.env).filter(namesSecret)];
  const others = ['PATH', ...config.sandbox.env, ...ownTokens(config)];
  return [...new Set(names)].filter((name) => !others.includes(name));
}

function ownTokens(config: Config): string[] {
  const outsiders = Object.values(config.harnesses).flatMap((harness) =>
    harness.kind === 'external' ? harness.token_env : [],
  );
  const webhooks = config.notify.flatMap(({ url_env }) => url_env ?? []);
  return [...tokenVariables(config), ...outsiders, ...webhooks, 'ORCHESTRATOR_ADMIN_TOKEN'];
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
    const tally = source === 'proof' ? testTally(showCommand(command)) : undefined;
    const { exitCode, ms, ...ran } = await runCommand(context, command, { ...place, onOutput: tally?.write });
    const empty = exitCode === 0 && tally?.ranNone() === true;
    if (empty) context.log.heading(NO_TEST);
    const [pass, output] = [exitCode === 0 && !empty, empty ? `${ran.output}\n${NO_TEST}` : ran.output];
    const missing = !pass && source === 'check' && missingProgram(command, output);
    // One that only the sandbox hides, as in the checkout's own virtualenv, fails here and is then sought with more in reach.
    if (missing && !(context.spec.config.sandbox && !place.unconfined && findProgram(missing)))
      throw setupFault(
        `${missing} is not on PATH, and ${showCommand(command)} needs it. Install it, or correct the config`,
      );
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
