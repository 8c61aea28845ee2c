import { readlinkSync } from 'node:fs';
import { MINUTE } from '../../model/time.ts';
import { type MachineNames, type ProcessSystem, recentTable, THIS_SYSTEM } from './system.ts';
import { type ProcessEntry, startedAt } from './table.ts';

/** A pid alone is reused. With its start time, it names one process of a boot. */
export interface KnownProcess {
  pid: number;
  /** Empty where the system was not asked, or would not say. */
  start: string;
  /** On Windows, in place of `start`: a moment when it had the pid. Whatever has that next starts later. */
  aliveAt?: number;
}

export interface ProcessIdentity extends KnownProcess, MachineNames {
  /** Set in the sandbox, which numbers its processes afresh: the namespace that `pid` belongs to. */
  sandbox?: string;
}

export const SANDBOX_VARIABLE = 'ORCHESTRATOR_SANDBOX';
/** Windows stamps a process by a coarser clock than Node reads. */
export const CLOCK_SLACK = 100;

const identities = new WeakMap<ProcessSystem, ProcessIdentity>();

export function ownIdentity(system: ProcessSystem = THIS_SYSTEM): ProcessIdentity {
  const own = identities.get(system) ?? {
    ...known(system.pid, system),
    ...system.names(),
    ...(SANDBOX_VARIABLE in process.env && { sandbox: pidNamespace(system.pid) }),
  };
  identities.set(system, own);
  return own;
}

/** For a process that is alive now. */
export function identify(pid: number, system: ProcessSystem = THIS_SYSTEM): ProcessIdentity {
  return { ...ownIdentity(system), ...known(pid, system) };
}

/** Whether this process can tell if it lives. From inside the sandbox, the rest of the machine is like another host. */
export function isLocal(identity: ProcessIdentity, system: ProcessSystem = THIS_SYSTEM): boolean {
  const { host, boot, machine, sandbox } = ownIdentity(system);
  if (sandbox !== undefined && identity.sandbox !== sandbox) return false;
  if (machine !== undefined && identity.machine !== undefined) return identity.machine === machine;
  return identity.host === host || (boot !== '' && identity.boot === boot);
}

/** For a local process. Where its start is unknown the pid alone is judged, which errs towards "alive". */
export function isAlive(identity: ProcessIdentity, system: ProcessSystem = THIS_SYSTEM): boolean {
  const { pid, start, aliveAt, boot, sandbox } = identity;
  const own = ownIdentity(system);
  if (boot !== own.boot) return false;
  if (sandbox !== undefined && sandbox !== own.sandbox)
    return system.table().some((entry) => entry.start === start && pidNamespace(entry.pid) === sandbox);
  if (!system.exists(pid)) return false;
  const entry = system.entry(pid);
  // On Linux, a pid with no entry is a zombie. Elsewhere it may be that the system did not answer.
  if (entry === undefined) return system.platform !== 'linux';
  return (start === '' && aliveAt === undefined) || isSame(entry, identity);
}

/**
 * As `isAlive`, for polling, and never for choosing whom to end: on Windows it takes a reused pid for the process, for up
 * to two minutes. `heardAt` is when the process last showed life.
 */
export function seemsAlive(identity: ProcessIdentity, heardAt = 0, system: ProcessSystem = THIS_SYSTEM): boolean {
  if (system.platform !== 'win32') return isAlive(identity, system);
  if (!system.exists(identity.pid)) return false;
  if (Math.abs(system.now() - Math.max(heardAt, identity.aliveAt ?? 0)) < 2 * MINUTE) return true;
  if (identity.start === '' && identity.aliveAt === undefined) return true;
  const entry = recentTable(system).find(({ pid }) => pid === identity.pid);
  return entry === undefined || isSame(entry, identity) || isAlive(identity, system);
}

export function isSame(entry: ProcessEntry, { pid, start, aliveAt }: KnownProcess): boolean {
  if (entry.pid !== pid) return false;
  return start === '' && aliveAt !== undefined ? startedAt(entry) <= aliveAt + CLOCK_SLACK : entry.start === start;
}

function known(pid: number, system: ProcessSystem): KnownProcess {
  if (system.platform === 'win32') return { pid, start: '', aliveAt: system.now() };
  return { pid, start: system.entry(pid)?.start ?? '' };
}

function pidNamespace(pid: number): string | undefined {
  try {
    return readlinkSync(`/proc/${pid}/ns/pid`);
  } catch {
    return undefined;
  }
}
