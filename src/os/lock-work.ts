// A lock lasts as long as the work that was started under it. That work inherits a marker, but Windows shows no process's
// environment. There the holder notes its programs beside the claim, and the work is whatever descends from those.
import { appendFileSync } from 'node:fs';
import { readIfPresent } from './files.ts';
import { CLOCK_SLACK } from './process-identity.ts';
import { freshTable, type ProcessSystem, recentTable, THIS_SYSTEM } from './process-system.ts';
import { startedAt, type ProcessUse } from './process-table.ts';
import { membersOf, orphansOf } from './process-tree.ts';

/** A process started at or after `from`, and had its pid at `aliveAt`. */
type Noted = [pid: number, from: number, aliveAt: number];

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

/** Whether any process that was started under the claim is left, the calling one aside. */
export async function workGoesOn(claim: string, marker: string, system: ProcessSystem): Promise<boolean> {
  if (system.platform !== 'win32') return membersOf({ marker, seen: [] }, system).length > 0;
  const lines = ((await readIfPresent(notesOf(claim))) ?? '').split('\n').slice(0, -1);
  const noted = lines.map((line) => line.split(' ').map(Number) as Noted);
  const isIn = (table: ProcessUse[]): boolean => {
    const seen = noted.flatMap(([pid, from, aliveAt]) => {
      // A dead parent's children keep its pid. Those of a later process with that pid are not ours.
      const heir = table.find((entry) => entry.pid === pid && startedAt(entry) > aliveAt + CLOCK_SLACK);
      return [
        { pid, start: '', aliveAt },
        ...orphansOf(pid, from - CLOCK_SLACK, heir ? startedAt(heir) : Infinity, table),
      ];
    });
    return membersOf({ marker, seen }, system, table).some(({ pid }) => system.exists(pid));
  };
  // An old listing is enough to go on waiting, but not to free the lock.
  return noted.length > 0 && (isIn(recentTable(system)) || isIn(freshTable(system)));
}

function notesOf(claim: string): string {
  return `${claim}.work`;
}
