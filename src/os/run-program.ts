import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import type { Command } from '../model/command.ts';
import { systemProgram } from './paths.ts';
import { processEntry, processTable } from './process-table.ts';
import { endTree, newMarker, orphansOf } from './process-tree.ts';

export interface ProgramOptions {
  cwd: string;
  /** The whole environment. Nothing else is inherited. */
  env: NodeJS.ProcessEnv;
  /** Written to standard input, which is closed in any case. */
  input?: string;
  /** Ends the program and all that it started. */
  signal?: AbortSignal;
  onOutput?: (text: string, stream: 'stdout' | 'stderr') => void;
  /** Leaves what it started running once it exits, as a check that starts a database for the next one needs. */
  keepChildren?: boolean;
}

export interface ProgramResult {
  /** 127 when it could not be started, and 128 when a signal ended it. */
  exitCode: number;
  aborted: boolean;
}

const DRAIN_MS = 500;
const WINDOWS = process.platform === 'win32';

/** Runs a program to its own exit, not to the end of its output, which a server that it started may hold open. */
export async function runProgram(command: Command, options: ProgramOptions): Promise<ProgramResult> {
  const { cwd, env, input = '', signal, onOutput } = options;
  if (signal?.aborted) return { exitCode: 128, aborted: true };
  const marker = newMarker();
  const [file = '', ...args] = typeof command === 'string' ? [command] : command;
  const began = Date.now();
  const child = execa(file, args, {
    cwd,
    env: { ...env, PWD: cwd, [marker]: '1' },
    extendEnv: false,
    shell: typeof command === 'string',
    input,
    buffer: false,
    reject: false,
    windowsHide: true,
  });
  const { pid } = child;
  if (pid === undefined) {
    const { code, originalMessage } = await child;
    const cause = code === 'ENOENT' && existsSync(cwd) ? 'it was not found (ENOENT)' : originalMessage;
    onOutput?.(`Could not start ${file}: ${cause}\n`, 'stderr');
    return { exitCode: 127, aborted: false };
  }
  const exit = new Promise<number>((resolve) => child.once('exit', (code: number | null) => resolve(code ?? 128)));
  for (const stream of ['stdout', 'stderr'] as const) {
    child[stream].setEncoding('utf8').on('data', (text: string) => onOutput?.(text, stream));
  }

  const tree = { marker, seen: [processEntry(pid) ?? []].flat() };
  let ending: Promise<unknown> | undefined;
  const abort = (): void => {
    // The last step is for systems that do not list their processes.
    ending = endTree(tree).then(async () => {
      if (WINDOWS && child.exitCode === null && child.signalCode === null)
        await execa(systemProgram('taskkill.exe'), ['/PID', String(pid), '/T', '/F'], {
          reject: false,
          windowsHide: true,
        });
      child.kill('SIGKILL');
    });
  };
  signal?.addEventListener('abort', abort, { once: true });
  const exitCode = await exit;
  const ended = Date.now();
  signal?.removeEventListener('abort', abort);
  await ending;
  if (!options.keepChildren) {
    if (WINDOWS) tree.seen.push(...orphansOf(pid, began, ended, processTable()));
    await endTree(tree);
  }
  await Promise.race([child, sleep(DRAIN_MS, undefined, { ref: false })]);
  return { exitCode, aborted: ending !== undefined };
}
