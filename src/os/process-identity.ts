import { readFileSync, readlinkSync } from 'node:fs';
import { hostname } from 'node:os';
import { codeOf } from '../model/errors.ts';
import { processEntry, processTable } from './process-table.ts';

/** A pid alone is reused. With its start time and boot, it names one process for ever. */
export interface ProcessIdentity {
  pid: number;
  /** Empty where the system would not say. The pid alone is judged then, which errs towards "alive". */
  start: string;
  boot: string;
  host: string;
  /** Set in the sandbox, which numbers its processes afresh: the namespace that `pid` belongs to. */
  sandbox?: string;
}

export const SANDBOX_VARIABLE = 'ORCHESTRATOR_SANDBOX';

let own: ProcessIdentity | undefined;

export function ownIdentity(): ProcessIdentity {
  own ??= {
    pid: process.pid,
    start: processEntry(process.pid)?.start ?? '',
    boot: bootId(),
    host: hostname(),
    ...(SANDBOX_VARIABLE in process.env && { sandbox: pidNamespace(process.pid) }),
  };
  return own;
}

export function identify(pid: number): ProcessIdentity {
  return { ...ownIdentity(), pid, start: processEntry(pid)?.start ?? '' };
}

/** Whether this process can tell if it lives. From inside the sandbox, the rest of the machine is like another host. */
export function isLocal(identity: ProcessIdentity): boolean {
  const { host, boot, sandbox } = ownIdentity();
  if (sandbox !== undefined && identity.sandbox !== sandbox) return false;
  return identity.host === host || (boot !== '' && identity.boot === boot);
}

/** For a local process. */
export function isAlive(identity: ProcessIdentity): boolean {
  if (identity.boot !== ownIdentity().boot) return false;
  if (identity.sandbox !== undefined && identity.sandbox !== ownIdentity().sandbox)
    return processTable().some(({ pid, start }) => start === identity.start && pidNamespace(pid) === identity.sandbox);
  if (!pidExists(identity.pid)) return false;
  const entry = processEntry(identity.pid);
  // On Linux, a pid with no entry is a zombie. Elsewhere it may be that the system did not answer.
  if (entry === undefined) return process.platform !== 'linux';
  return identity.start === '' || entry.start === identity.start;
}

function pidNamespace(pid: number): string | undefined {
  try {
    return readlinkSync(`/proc/${pid}/ns/pid`);
  } catch {
    return undefined;
  }
}

function pidExists(pid: number): boolean {
  try {
    return pid > 0 && process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) === 'EPERM';
  }
}

/** Only Linux counts start times from boot. The other systems give dates, which need no boot beside them. */
function bootId(): string {
  return process.platform === 'linux' ? readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim() : '';
}
