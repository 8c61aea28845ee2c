import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { isSame, type KnownProcess } from './identity.ts';
import { freshTable, type ProcessSystem, THIS_SYSTEM } from './system.ts';
import { type ProcessEntry, type ProcessUse, startedAt } from './table.ts';

export const MARKER_PREFIX = 'ORCHESTRATOR_TREE_';
const GRACE_MS = 3000;
const GIVE_UP_MS = 15_000;

/**
 * A family of processes. Process groups and parent links are both lost when a child detaches, so its members also
 * inherit an environment variable: the marker. Markers add up, so an outer tree includes the trees inside it.
 */
export interface ProcessTree {
  marker: string;
  /** Members seen earlier, which finds those that have since dropped both their parent and their environment. */
  seen: KnownProcess[];
  /** A process group of its members. Only for one whose leader has just been alive, since its number is reused. */
  group?: number;
}

export function newMarker(): string {
  return `${MARKER_PREFIX}${randomUUID().replaceAll('-', '')}`;
}

const spared = new Set<number>();

/** Keeps a child of this process, and its children, out of the trees that this process lists or ends. */
export function spare(pid: number): void {
  spared.add(pid);
}

/** The live members. The calling process is never one, though its children may be. */
export function membersOf(
  tree: ProcessTree,
  system: ProcessSystem = THIS_SYSTEM,
  table: ProcessUse[] = freshTable(system),
): ProcessUse[] {
  const members = new Set([
    ...system.carrying(tree.marker, table),
    ...table.filter(
      (entry) =>
        tree.seen.some((seen) => isSame(entry, seen)) || (entry.group !== undefined && entry.group === tree.group),
    ),
  ]);
  for (const member of members) {
    for (const entry of table)
      if (isChild(entry, member, system) && !(member.pid === system.pid && spared.has(entry.pid))) members.add(entry);
  }
  return [...members].filter(({ pid }) => pid !== system.pid);
}

/**
 * For Windows, which shows no environment but keeps a dead parent's pid on its children. Only those that started
 * while the parent had that pid are its own. Times are epoch milliseconds.
 */
export function orphansOf(pid: number, from: number, to: number, table: ProcessEntry[]): ProcessEntry[] {
  return table.filter((entry) => entry.parent === pid && startedAt(entry) >= from && startedAt(entry) <= to);
}

/** Asks each member to end, then insists. Returns those that would not go. */
export async function endTree(tree: ProcessTree): Promise<ProcessEntry[]> {
  const began = performance.now();
  const asked = new Set<number>();
  for (let members = membersOf(tree); members.length > 0; members = membersOf({ ...tree, seen: members })) {
    const waited = performance.now() - began;
    if (waited > GIVE_UP_MS) return members;
    for (const { pid } of members) {
      if (waited > GRACE_MS) signalProcess(pid, 'SIGKILL');
      else if (!asked.has(pid)) signalProcess(pid, 'SIGTERM');
      asked.add(pid);
    }
    await sleep(25);
  }
  return [];
}

/** Windows keeps a dead parent's pid on its children, and a newer process may have that pid now. */
function isChild(entry: ProcessEntry, parent: ProcessEntry, { platform }: ProcessSystem): boolean {
  return entry.parent === parent.pid && (platform !== 'win32' || Number(entry.start) >= Number(parent.start));
}

export function signalProcess(pid: number, name: NodeJS.Signals): void {
  try {
    process.kill(pid, name);
  } catch {
    // It has just ended, or is not ours to end. The next look tells which.
  }
}
