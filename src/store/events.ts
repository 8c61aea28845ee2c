import { open } from 'node:fs/promises';
import type { Event } from '../model/plan.ts';
import { readIfPresent, writeAtomic } from '../os/files.ts';
import { statePath } from '../os/state-folder.ts';

export function eventsPath(root: string): string {
  return statePath(root, 'events.jsonl');
}

export async function appendEvents(root: string, events: Event[]): Promise<void> {
  if (events.length === 0) return;
  const file = await open(eventsPath(root), 'a+');
  try {
    // A line that a crash cut short must not take the next one with it.
    const { size } = await file.stat();
    const torn = size > 0 && (await file.read(Buffer.alloc(1), 0, 1, size - 1)).buffer.toString() !== '\n';
    await file.appendFile((torn ? '\n' : '') + linesOf(events));
  } finally {
    await file.close();
  }
}

/** Only for the holder of the lock. */
export async function keepEvents(root: string, wanted: (event: Event) => boolean): Promise<void> {
  const all = await readEvents(root);
  const kept = all.filter(wanted);
  if (kept.length < all.length) await writeAtomic(eventsPath(root), linesOf(kept));
}

/** Oldest first. A line that a crash cut short is passed over. */
export async function readEvents(root: string): Promise<Event[]> {
  const lines = (await readIfPresent(eventsPath(root)))?.split('\n') ?? [];
  return lines.flatMap((line) => {
    try {
      const event = JSON.parse(line) as Omit<Event, 'at'> & { at: string };
      const at = Date.parse(event.at);
      return Number.isNaN(at) ? [] : [{ ...event, at }];
    } catch {
      return [];
    }
  });
}

function linesOf(events: Event[]): string {
  return events.map((event) => `${JSON.stringify({ ...event, at: new Date(event.at).toISOString() })}\n`).join('');
}
