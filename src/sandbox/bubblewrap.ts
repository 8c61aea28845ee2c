import { spawnSync } from 'node:child_process';
import { oneLine } from '../model/text/text.ts';
import { SECOND } from '../model/time.ts';
import { findProgram } from '../os/paths.ts';
import { SANDBOX_VARIABLE } from '../os/process/identity.ts';
import type { Mount } from './mounts.ts';

/**
 * There is no --die-with-parent, since a server that one check starts must last for the next. The job ends it.
 * Without --cap-drop, root could take the mounts away.
 */
const BASE = [
  ['--unshare-user-try', '--unshare-pid', '--new-session', '--cap-drop', 'ALL'],
  ['--ro-bind', '/', '/', '--dev', '/dev', '--proc', '/proc'],
  ['--setenv', SANDBOX_VARIABLE, '1', '--setenv', 'TMPDIR', '/tmp'],
].flat();

/** The shell answers 127 for a program that is missing, where bubblewrap would answer 1, as a failing test does. */
const EXEC = ['--', '/bin/sh', '-c', 'exec "$@"', 'sandbox'];

/** The arguments that go before a program to run it among these mounts, of which later ones lie over earlier ones. */
export function bubblewrap(mounts: Mount[], cwd: string): string[] {
  const program = findProgram('bwrap');
  if (program === undefined) throw new Error(`the sandbox could not be made: ${whyNoSandbox()}`);
  // Last, since what is shown inside a hidden folder needs a place to be made there.
  const sealed = mounts.flatMap(({ path, access, folder }) =>
    access === 'hide' && folder ? ['--remount-ro', path] : [],
  );
  return [program, ...BASE, ...mounts.flatMap(argumentsFor), ...sealed, '--chdir', cwd, ...EXEC];
}

/** Why this machine has no sandbox, if it has none. It is tried, since many systems have the program and forbid its use. */
export function whyNoSandbox(): string | undefined {
  if (process.platform !== 'linux') return 'it needs bubblewrap, which only Linux has';
  const program = findProgram('bwrap');
  if (program === undefined) return 'bwrap is not on the PATH. The package is called bubblewrap';
  const tried = spawnSync(program, [...BASE, ...EXEC], { encoding: 'utf8', timeout: 30 * SECOND });
  if (tried.status === 0) return undefined;
  const said = oneLine(tried.error?.message ?? tried.stderr) || 'bwrap failed';
  return `${said}. The system or its container may forbid user namespaces, as Ubuntu 24.04 does by default`;
}

/** Whether a program in this sandbox could make one of its own. Root cannot, and some systems let nobody. */
export function canNest([program = '', ...args]: string[]): boolean {
  const inner = [program, '--unshare-user', '--unshare-net', '--ro-bind', '/', '/', ...EXEC];
  return spawnSync(program, [...args, ...inner], { stdio: 'ignore', timeout: 30 * SECOND }).status === 0;
}

export function sandboxRefusal(why: string): string {
  return `the sandbox cannot work here: ${why}.\nMend that, or set sandbox: auto and give each harness a wrapper of your own: see docs/sandbox.md.`;
}

export function unconfinedNotice(why: string): string {
  return `agents and checks run with your rights, since the sandbox cannot work here: ${why}`;
}

/** What bubblewrap said, if it failed before the program began. That is no fault of the program's. */
export function sandboxFault(exitCode: number, output: string): string | undefined {
  const said = exitCode === 1 ? /^bwrap: .*(?=\s*$)/.exec(output)?.[0] : undefined;
  return said && `the sandbox could not be made: ${said}`;
}

function argumentsFor({ path, source, access, folder }: Mount): string[] {
  if (access === 'hide' && folder) return ['--tmpfs', path];
  if (access !== 'write') return ['--ro-bind', source, path];
  return [/^\/dev(\/|$)/.test(source) ? '--dev-bind' : '--bind', source, path];
}
