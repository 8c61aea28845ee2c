import { spawnSync } from 'node:child_process';
import { closeSync, openSync, readdirSync, readSync } from 'node:fs';
import { DAY, SECOND } from '../../model/time.ts';
import { powerShell } from '../paths.ts';

export interface ProcessEntry {
  pid: number;
  parent: number;
  /** Equal only for the same process. On Windows it is a FILETIME. */
  start: string;
  /** Its process group. Windows has none. */
  group?: number;
}

/** A process, with what it has done so far. */
export interface ProcessUse extends ProcessEntry {
  /** Milliseconds. On Linux this includes the children that it has waited for, as `written` does. */
  cpu: number;
  /** Bytes, where the listing gives them. */
  written?: number;
}

/** Linux reports times in hundredths of a second, whatever its own clock's rate. */
const MS_A_TICK = 10;

const WINDOWS_COLUMNS =
  "'{0} {1} {2} {3} {4}' -f $_.ProcessId, $_.ParentProcessId, $_.CreationDate.ToFileTimeUtc(), ($_.UserModeTime + $_.KernelModeTime), $_.WriteTransferCount";
const PS_COLUMNS = 'pid=,ppid=,pgid=,stat=,time=,lstart=';

const chunk = Buffer.alloc(8192);

/** A live process. Undefined when there is none, or when the system would not say. */
export function processEntry(pid: number): ProcessEntry | undefined {
  return process.platform === 'linux' ? fromProc(pid) : ask(pid).find((entry) => entry.pid === pid);
}

export function processTable(): ProcessUse[] {
  if (process.platform !== 'linux') return ask();
  // Most processes of a quiet machine are the kernel's threads. In a container, pid 2 is not their parent.
  const kernel = new Set(
    readProc(2, 'stat').startsWith('2 (kthreadd) S 0 ') ? readProc(2, 'task/2/children').split(' ') : [],
  );
  const pids = readdirSync('/proc').filter((name) => /^\d+$/.test(name) && !kernel.has(name));
  return pids.flatMap((pid) => fromProc(Number(pid)) ?? []);
}

/** Those of `entries` that were started with this environment variable. Windows does not tell. */
export function carrying<Entry extends ProcessEntry>(variable: string, entries: Entry[]): Entry[] {
  if (process.platform === 'win32') return [];
  if (process.platform === 'linux')
    return entries.filter(({ pid }) => readProc(pid, 'environ').includes(`${variable}=`));
  const lines = output('/bin/ps', ['-axEww', '-o', 'pid=,command=']).text.split('\n');
  const pids = new Set(lines.filter((line) => line.includes(`${variable}=`)).map((line) => Number.parseInt(line, 10)));
  return entries.filter(({ pid }) => pids.has(pid));
}

/** When a process of Windows started, in epoch milliseconds. */
export function startedAt({ start }: ProcessEntry): number {
  return Number(start) / 10_000 + Date.UTC(1601, 0, 1);
}

/** How many bytes a process has written. macOS does not tell. */
export function bytesWritten({ pid, written }: ProcessUse): number {
  return written ?? Number(/^wchar: (\d+)/m.exec(readProc(pid, 'io'))?.[1] ?? 0);
}

/** Reads lines of pid, parent, group, state, CPU time and start, as ps prints them. */
export function parsePs(text: string): ProcessUse[] {
  return [...text.matchAll(/^\s*(\d+)\s+(\d+)\s+(\d+)\s+[^Z\s]\S*\s+(?:(\d+)-)?([\d:.]+)\s+(.*\S)/gm)].map(
    ([, pid, parent, group, days = 0, time = '', start = '']) => {
      const seconds = time.split(':').reduce((sum, part) => sum * 60 + Number(part), 0);
      const cpu = Number(days) * DAY + Math.round(seconds * SECOND);
      return { pid: Number(pid), parent: Number(parent), group: Number(group), start, cpu, written: 0 };
    },
  );
}

/** Reads the lines of `WINDOWS_COLUMNS`, whose times count in units of 100 ns. */
export function parseWindows(text: string): ProcessUse[] {
  return [...text.matchAll(/^(\d+) (\d+) (\d+) (\d*) (\d*)/gm)].map(([, pid, parent, start = '', time, written]) => ({
    pid: Number(pid),
    parent: Number(parent),
    start,
    cpu: Number(time) / 10_000,
    written: Number(written),
  }));
}

function fromProc(pid: number): ProcessUse | undefined {
  const stat = readProc(pid, 'stat');
  // The command's name comes first, in brackets, and may hold spaces and brackets itself.
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  const [state, parent, group] = fields;
  const start = fields[19];
  if (start === undefined || state === 'Z' || state === 'X') return undefined;
  const cpu = fields.slice(11, 15).reduce((sum, ticks) => sum + Number(ticks) * MS_A_TICK, 0);
  return { pid, parent: Number(parent), group: Number(group), start, cpu };
}

/** `readFileSync` takes fresh buffers for each file of unknown size, and a census of them bloats a supervisor. */
export function readProc(pid: number, file: string): string {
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

function ask(pid?: number): ProcessUse[] {
  const [program, ...args] =
    process.platform === 'win32'
      ? powerShell(
          `Get-CimInstance Win32_Process ${pid === undefined ? '' : `-Filter 'ProcessId=${pid}'`} | Where-Object CreationDate |
             ForEach-Object { ${WINDOWS_COLUMNS} }`,
        )
      : ['/bin/ps', ...(pid === undefined ? ['-ax'] : ['-p', String(pid)]), '-o', PS_COLUMNS];
  const { text, asker } = output(program, args);
  const parse = process.platform === 'win32' ? parseWindows : parsePs;
  return parse(text).filter((entry) => entry.pid !== asker && entry.parent !== asker);
}

/** `asker` is the pid of the program that answered, which lists itself. */
export function output(program: string, args: string[]): { text: string; asker: number } {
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
