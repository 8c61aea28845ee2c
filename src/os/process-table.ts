import { spawnSync } from 'node:child_process';
import { closeSync, openSync, readdirSync, readSync } from 'node:fs';
import { systemProgram } from './paths.ts';

export interface ProcessEntry {
  pid: number;
  parent: number;
  /** Equal only for the same process. On Windows it is a FILETIME. */
  start: string;
}

const chunk = Buffer.alloc(8192);

/** A live process. Undefined when there is none, or when the system would not say. */
export function processEntry(pid: number): ProcessEntry | undefined {
  return process.platform === 'linux' ? fromProc(pid) : ask(pid).find((entry) => entry.pid === pid);
}

export function processTable(): ProcessEntry[] {
  if (process.platform !== 'linux') return ask();
  return readdirSync('/proc').flatMap((name) => (/^\d+$/.test(name) ? (fromProc(Number(name)) ?? []) : []));
}

/** Those of `entries` that were started with this environment variable. Windows does not tell. */
export function carrying(variable: string, entries: ProcessEntry[]): ProcessEntry[] {
  if (process.platform === 'win32') return [];
  if (process.platform === 'linux')
    return entries.filter(({ pid }) => readProc(pid, 'environ').includes(`${variable}=`));
  const lines = output('/bin/ps', ['-axEww', '-o', 'pid=,command=']).text.split('\n');
  const pids = new Set(lines.filter((line) => line.includes(`${variable}=`)).map((line) => Number.parseInt(line, 10)));
  return entries.filter(({ pid }) => pids.has(pid));
}

function fromProc(pid: number): ProcessEntry | undefined {
  const stat = readProc(pid, 'stat');
  // The command's name comes first, in brackets, and may hold spaces and brackets itself.
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  const [state, parent, start] = [fields[0], fields[1], fields[19]];
  return start === undefined || state === 'Z' || state === 'X' ? undefined : { pid, parent: Number(parent), start };
}

/** `readFileSync` takes fresh buffers for each file of unknown size, and a census of them bloats a supervisor. */
function readProc(pid: number, file: string): string {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(`/proc/${pid}/${file}`, 'r');
    let text = '';
    for (let size; (size = readSync(descriptor, chunk)) > 0;) text += chunk.toString('latin1', 0, size);
    return text;
  } catch {
    return '';
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

function ask(pid?: number): ProcessEntry[] {
  const { text, asker } =
    process.platform === 'win32'
      ? output(systemProgram('WindowsPowerShell/v1.0/powershell.exe'), [
          '-NoProfile',
          '-NonInteractive',
          '-Command',
          `Get-CimInstance Win32_Process ${pid === undefined ? '' : `-Filter 'ProcessId=${pid}'`} | Where-Object CreationDate |
             ForEach-Object { '{0} {1} R {2}' -f $_.ProcessId, $_.ParentProcessId, $_.CreationDate.ToFileTimeUtc() }`,
        ])
      : output('/bin/ps', [...(pid === undefined ? ['-ax'] : ['-p', String(pid)]), '-o', 'pid=,ppid=,stat=,lstart=']);
  return [...text.matchAll(/^\s*(\d+)\s+(\d+)\s+[^Z\s]\S*\s+(.*\S)/gm)]
    .map(([, id, parent, start = '']) => ({ pid: Number(id), parent: Number(parent), start }))
    .filter((entry) => entry.pid !== asker && entry.parent !== asker);
}

/** `asker` is the pid of the program that answered, which lists itself. */
function output(program: string, args: string[]): { text: string; asker: number } {
  const { stdout, pid } = spawnSync(program, args, {
    encoding: 'utf8',
    env: { ...process.env, LC_ALL: 'C', TZ: 'UTC' },
    stdio: ['ignore', 'pipe', 'ignore'],
    timeout: 30_000,
    maxBuffer: 64 * 1024 * 1024,
    windowsHide: true,
  });
  return { text: pid ? stdout : '', asker: pid || -1 };
}
