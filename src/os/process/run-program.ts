import { addAbortListener } from 'node:events';
import { existsSync } from 'node:fs';
import type { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { onExit } from 'signal-exit';
import type { Command } from '../../model/command.ts';
import { noteWork } from '../locks/lock-work.ts';
import { systemProgram } from '../paths.ts';
import { identify } from './identity.ts';
import { processTable } from './table.ts';
import { endTree, membersOf, newMarker, orphansOf, signalProcess } from './tree.ts';

export interface ProgramOptions {
  cwd: string;
  /** The whole environment. Nothing else is inherited. */
  env: NodeJS.ProcessEnv;
  /** Written to standard input, which is closed at its end. */
  input?: string | Readable;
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
    // A group of its own, so that a script's `kill 0` stops short of this process. On Windows it would be a console.
    detached: !WINDOWS,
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
  for (const stream of ['stdout', 'stderr'] as const) {
    child[stream].setEncoding('utf8').on('data', (text: string) => onOutput?.(text, stream));
  }
  const tree = { marker, seen: [identify(pid)], group: pid };
  noteWork(pid, began);
  // Ctrl-C in a terminal does not reach another group.
  const forget = WINDOWS
    ? undefined
    : onExit(() => membersOf(tree).forEach((member) => signalProcess(member.pid, 'SIGTERM')));

  let ended: number | undefined;
  // Its exit is not awaited once it is stopped, since it may be one that cannot be killed.
  const aborted = await new Promise<boolean>((resolve) => {
    const listener = signal && addAbortListener(signal, () => resolve(true));
    child.once('exit', () => {
      ended = Date.now();
      listener?.[Symbol.dispose]();
      resolve(false);
    });
  });
  if (aborted) {
    await endTree(tree);
    // These steps are for systems that do not list their processes.
    if (WINDOWS && ended === undefined)
      await execa(systemProgram('taskkill.exe'), ['/PID', String(pid), '/T', '/F'], {
        reject: false,
        windowsHide: true,
      });
    if (ended === undefined) signalProcess(pid, 'SIGKILL');
  }
  forget?.();
  if (!options.keepChildren && (WINDOWS || !aborted)) {
    const seen = WINDOWS ? orphansOf(pid, began, ended ?? Date.now(), processTable()) : tree.seen;
    if (seen.length > 0) await endTree({ ...tree, seen });
  }
  await Promise.race([child, sleep(DRAIN_MS, undefined, { ref: false })]);
  if (!aborted && child.signalCode !== null) onOutput?.(endedBy(child.signalCode), 'stderr');
  return { exitCode: child.exitCode ?? 128, aborted };
}

/** The command inside these wrappers, the outermost first. */
export function wrapped(command: Command, ...wrappers: Array<string[] | undefined>): Command {
  const before = wrappers.flatMap((wrapper) => wrapper ?? []);
  if (before.length === 0) return command;
  if (typeof command !== 'string') return [...before, ...command];
  return [...before, ...(WINDOWS ? ['cmd.exe', '/d', '/s', '/c'] : ['sh', '-c']), command];
}

function endedBy(signal: NodeJS.Signals): string {
  const usual: Partial<Record<NodeJS.Signals, string>> = {
    SIGTERM: ' A script that runs `kill 0` also ends whatever started it.',
    SIGKILL: ' The machine may be out of memory.',
  };
  return `\nEnded by ${signal}, which the orchestrator did not send.${usual[signal] ?? ''}\n`;
}
