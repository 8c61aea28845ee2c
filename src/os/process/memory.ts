import { totalmem } from 'node:os';
import { systemProgram } from '../paths.ts';
import { output, readProc } from './table.ts';

const KB = 1024;

/** The machine's bytes, or its container's or allocation's where that has fewer. */
export function machineMemory(): number {
  return Math.min(totalmem(), process.constrainedMemory() || Infinity);
}

/** The bytes that each process holds. What several share counts for each, so the sum may be too high. */
export function memoryHeld(pids: number[]): Map<number, number> {
  if (process.platform === 'linux') return fromProc(pids, 'status', /^(?:RssAnon|RssShmem|VmSwap):\s*(\d+)/gm);
  if (pids.length === 0) return new Map();
  const held =
    process.platform === 'win32'
      ? parseTasklist(output(systemProgram('tasklist.exe'), ['/FO', 'CSV', '/NH']).text)
      : parseRss(output('/bin/ps', ['-o', 'pid=,rss=', '-p', pids.join(',')]).text);
  return new Map(held.filter(([pid]) => pids.includes(pid)));
}

/** The same with shared pages divided among their holders, as for a forked pool. It is slow, and only Linux tells. */
export function memoryShared(held: Map<number, number>): Map<number, number> {
  if (process.platform !== 'linux') return held;
  const exact = fromProc([...held.keys()], 'smaps_rollup', /^(?:Pss_Anon|Pss_Shmem|SwapPss):\s*(\d+)/gm);
  return new Map([...held].map(([pid, bytes]) => [pid, exact.get(pid) || bytes]));
}

/** Its last column is in kilobytes, with the separators of the user's language. */
export function parseTasklist(text: string): Array<[pid: number, bytes: number]> {
  return [...text.matchAll(/^".*?","(\d+)",.*,"([^"]*)"\s*$/gm)].map(([, pid, size = '']) => [
    Number(pid),
    Number(size.replace(/\D/g, '')) * KB,
  ]);
}

function parseRss(text: string): Array<[pid: number, bytes: number]> {
  return [...text.matchAll(/^\s*(\d+)\s+(\d+)/gm)].map(([, pid, size]) => [Number(pid), Number(size) * KB]);
}

function fromProc(pids: number[], file: string, sizes: RegExp): Map<number, number> {
  const bytesOf = (pid: number): number =>
    [...readProc(pid, file).matchAll(sizes)].reduce((sum, [, size]) => sum + Number(size) * KB, 0);
  return new Map(pids.map((pid) => [pid, bytesOf(pid)]));
}
