import { readFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { digest } from '../../model/digest.ts';
import { codeOf } from '../../model/errors.ts';
import { MINUTE } from '../../model/time.ts';
import { carrying, output, processEntry, type ProcessEntry, processTable, type ProcessUse } from './table.ts';

/** What the operating system says of its processes. Tests put another system's in its place. */
export interface ProcessSystem {
  platform: NodeJS.Platform;
  pid: number;
  now(): number;
  /** Cheap everywhere, but it cannot tell a reused pid. */
  exists(pid: number): boolean;
  /** On Windows each of these two starts PowerShell, which takes over a second. */
  entry(pid: number): ProcessEntry | undefined;
  table(): ProcessUse[];
  carrying: typeof carrying;
  names(): MachineNames;
}

export interface MachineNames {
  host: string;
  /** Only Linux counts start times from boot. The other systems give dates, which need no boot beside them. */
  boot: string;
  /** A Mac's host name changes with the network, so it goes by its hardware. */
  machine?: string;
}

export const THIS_SYSTEM: ProcessSystem = {
  platform: process.platform,
  pid: process.pid,
  now: () => Date.now(),
  exists(pid) {
    try {
      return pid > 0 && process.kill(pid, 0);
    } catch (error) {
      return codeOf(error) === 'EPERM';
    }
  },
  entry: processEntry,
  table: processTable,
  carrying,
  names: () => ({
    host: hostname(),
    boot: process.platform === 'linux' ? readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim() : '',
    ...(process.platform === 'darwin' && {
      machine: parseIoreg(output('/usr/sbin/ioreg', ['-rd1', '-c', 'IOPlatformExpertDevice']).text),
    }),
  }),
};

/** Hashed, since it ends up in files that others can read. */
export function parseIoreg(text: string): string | undefined {
  const uuid = /"IOPlatformUUID" = "([\w-]+)"/.exec(text)?.[1];
  return uuid && digest(uuid);
}

const listings = new WeakMap<ProcessSystem, { at: number; table: ProcessUse[] }>();

export function freshTable(system: ProcessSystem): ProcessUse[] {
  const table = system.table();
  if (system.platform === 'win32') listings.set(system, { at: system.now(), table });
  return table;
}

/** For whatever only waits. On Windows it may be a minute old, so it lacks the newest processes. */
export function recentTable(system: ProcessSystem): ProcessUse[] {
  const last = listings.get(system);
  return last && Math.abs(system.now() - last.at) < MINUTE ? last.table : freshTable(system);
}
