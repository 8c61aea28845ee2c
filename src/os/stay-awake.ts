import { spawn } from 'node:child_process';
import { findProgram, powerShell } from './paths.ts';
import { spare } from './process/tree.ts';

/** The first call holds the machine awake. The second restarts its idle timer, which covers the gap until the next job. */
const WINDOWS_SCRIPT = [
  `$k = Add-Type -PassThru -Name Awake -Namespace Orchestrator -MemberDefinition ('[DllImport({0}kernel32.dll{0})] public static extern uint SetThreadExecutionState(uint flags);' -f [char]34)`,
  '[void]$k::SetThreadExecutionState(2147483649)',
  'while ($true) { [void]$k::SetThreadExecutionState(1); Start-Sleep 15 }',
].join('; ');

/**
 * The system's own commands that keep it from idle sleep, the best first. Each ends with the process `pid`, however that
 * dies: `caffeinate` watches it, `cat` reads a pipe from it, and Windows ends a Node process's children with it.
 */
export function awakeCommands(pid: number, platform = process.platform): string[][] {
  if (platform === 'darwin') return [['/usr/bin/caffeinate', '-i', '-w', String(pid)]];
  if (platform === 'win32') return [powerShell(WINDOWS_SCRIPT)];
  const inhibit = findProgram('systemd-inhibit');
  // Desktops go by `sleep`, which polkit may refuse to a process outside a session, such as cron's. Anyone may have `idle`.
  return inhibit === undefined
    ? []
    : ['idle:sleep', 'idle'].map((what) => [
        inhibit,
        `--what=${what}`,
        '--who=roadmap-orchestrator',
        '--why=A job is running',
        '/bin/cat',
      ]);
}

/** Keeps the machine from idle sleep for as long as this process lives. Where that is refused, `doctor` says so. */
export function stayAwake(env: NodeJS.ProcessEnv, commands = awakeCommands(process.pid)): void {
  const [[file, ...args] = [], ...others] = commands;
  if (file === undefined) return;
  const child = spawn(file, args, { env, stdio: ['pipe', 'ignore', 'ignore'], windowsHide: true });
  child.on('error', () => undefined).on('exit', () => stayAwake(env, others));
  if (child.pid !== undefined) spare(child.pid);
  child.unref();
}
