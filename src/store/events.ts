import { appendFile } from 'node:fs/promises';
import type { Event } from '../model/plan.ts';
import { readIfPresent } from '../os/files.ts';
import { statePath } from '../os/state-folder.ts';

export function eventsPath(root: string): string {
  return statePath(root, 'events.jsonl');
}

export async function appendEvents(root: string, events: Event[]): Promise<void> {
  const lines = events.map((event) => `${JSON.stringify({ ...event, at: new Date(event.at).toISOString() })}\n`);
  if (lines.length > 0) await appendFile(eventsPath(root), lines.join(''));
}

/** Oldest first. A line that a crash cut short is passed over. */
export async function readEvents(root: string): Promise<Event[]> {
  const lines = (await readIfPresent(eventsPath(root)))?.split('\n') ?? [];
  return lines.flatMap((line) => {
    try {
      const event = JSON.parse(line) as Omit<Event, 'at'> & { at: string };
      return [{ ...event, at: Date.parse(event.at) }];
    } catch {
      return [];
    }
  });
}
