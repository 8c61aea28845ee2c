// A lock lasts as long as the work that was started under it. That work inherits a marker, but Windows shows no process's
// environment. There the holder notes its programs beside the claim, and the work is whatever descends from those.
import { appendFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { MINUTE } from '../../model/time.ts';
import { readIfPresent } from '../files.ts';
import { CLOCK_SLACK } from '../process/identity.ts';
import { freshTable, type ProcessSystem, recentTable, THIS_SYSTEM } from '../process/system.ts';
import { startedAt, type ProcessUse } from '../process/table.ts';
import { membersOf, orphansOf } from '../process/tree.ts';

/** A process started at or after `from`, and had its pid at `aliveAt`. */
type Noted = [pid: number, from: number, aliveAt: number];

/** It starts with the machine. */
const KERNEL_PID = 4;

/** The files of the claims that this process holds. */
const held = new Set<string>();

/** Until the function that it returns is called, `noteWork` adds to this claim. */
export function traceWork(claim: string, system: ProcessSystem): () => void {
  if (system.platform === 'win32') held.add(notesOf(claim));
  return () => held.delete(notesOf(claim));
}

/** Notes a live process of ours, which started at or after `from`. */
export function noteWork(pid: number, from: number, system: ProcessSystem = THIS_SYSTEM): void {
  const noted: Noted = [pid, Math.floor(from), system.now()];
  for (const file of held) {
    try {
      appendFileSync(file, `${noted.join(' ')}\n`);
    } catch {
      // The lock still lasts as long as its holder.
    }
  }
}

/** The pids left of what was started under the claim, the caller's aside. `heartbeat` is the holder's last. */
export async function workLeft(claim: string, marker: string, system: ProcessSystem, heartbeat = 0): Promise<number[]> {
  if (system.platform !== 'win32') return membersOf({ marker, seen: [] }, system).map(({ pid }) => pid);
  const lines = ((await readIfPresent(notesOf(claim))) ?? '').split('\n').slice(0, -1);
  const noted = lines.map((line) => line.split(' ').map(Number) as Noted);
  if (noted.length === 0) return [];
  const heardAt = noted.reduce((last, [, , aliveAt]) => Math.max(last, aliveAt), heartbeat);
  const leftIn = (table: ProcessUse[]): number[] => {
    // PowerShell did not answer, which does not show that the work has ended.
    const pids = table.length === 0 ? noted.map(([pid]) => pid) : workIn(table, noted, heardAt, marker, system);
    return pids.filter((pid) => system.exists(pid));
  };
  // An old listing is enough to go on waiting, but not to free the lock.
  let left = leftIn(recentTable(system));
  if (left.length === 0) left = leftIn(freshTable(system));
  // Or every tick would look again, until the lock is next taken.
  if (left.length === 0) await rm(notesOf(claim), { force: true }).catch(() => undefined);
  return left;
}

/**
 * A dead parent's children keep its pid, but so do those of any later process with that pid. So only those count that
 * started before it was reused, before a restart, and about when the holder last showed life, at `heardAt`.
 */
function workIn(table: ProcessUse[], noted: Noted[], heardAt: number, marker: string, system: ProcessSystem): number[] {
  const seen = noted.flatMap(([pid, from, aliveAt]) => {
    const later = table.filter(
      (entry) => [pid, KERNEL_PID].includes(entry.pid) && startedAt(entry) > aliveAt + CLOCK_SLACK,
    );
    const until = Math.min(heardAt + 2 * MINUTE, ...later.map(startedAt));
    return [{ pid, start: '', aliveAt }, ...orphansOf(pid, from - CLOCK_SLACK, until, table)];
  });
  return membersOf({ marker, seen }, system, table).map(({ pid }) => pid);
}

function notesOf(claim: string): string {
  return `${claim}.work`;
}
