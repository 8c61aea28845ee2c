import { mkdir } from 'node:fs/promises';
import { dirname } from 'node:path';
import { InputError, messageOf } from '../model/errors.ts';
import type { Roadmap } from '../model/task.ts';
import { oneLine } from '../model/text/text.ts';
import { readJsonIfWhole, writeAtomic } from '../os/files.ts';
import { keptPath } from '../os/state-folder.ts';

/** What a tracker said when it last answered, and what its source has to remember beside that. */
export interface LastListing<Memory> {
  roadmap: Roadmap;
  memory: Memory;
}

export function lastListing<Memory>(root: string, kind: string): Promise<LastListing<Memory> | undefined> {
  return readJsonIfWhole(keptPath(root, `${kind}.json`));
}

export async function keepListing<Memory>(root: string, kind: string, listing: LastListing<Memory>): Promise<void> {
  const path = keptPath(root, `${kind}.json`);
  await mkdir(dirname(path), { recursive: true });
  await writeAtomic(path, JSON.stringify(listing));
}

/**
 * Reads a tracker. If that fails, the tasks stay as they last stood and the roadmap says `unread`, so that nothing is
 * decided on it, while `status` and the owner's commands go on working.
 */
export async function readTracker<Memory>(
  { root, kind, mayWrite }: { root: string; kind: string; mayWrite: boolean },
  read: (last: LastListing<Memory> | undefined) => Promise<LastListing<Memory>>,
): Promise<Roadmap> {
  const last = await lastListing<Memory>(root, kind);
  try {
    const now = await read(last);
    if (mayWrite && JSON.stringify(now) !== JSON.stringify(last)) await keepListing(root, kind, now);
    return now.roadmap;
  } catch (error) {
    const unread = oneLine(messageOf(error), 600);
    if (last) return { ...last.roadmap, unread };
    throw error instanceof InputError ? error : new Error(unread);
  }
}
