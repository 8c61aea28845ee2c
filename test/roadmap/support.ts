import { markDone, readRoadmap } from '../../src/roadmap/index.ts';
import type { FileSource } from '../../src/config/sources.ts';

export function filesOf(texts: Record<string, string | Uint8Array>) {
  return new Map(
    Object.entries(texts).map(([path, text]) => [path, typeof text === 'string' ? Buffer.from(text) : text]),
  );
}

/** Reads one file. */
export function read(text: string | Uint8Array, path = 'ROADMAP.md', options: Partial<FileSource> = {}) {
  return readRoadmap([{ path, ...options }], filesOf({ [path]: text }));
}

/** The text of one file once these tasks are marked. */
export async function marked(text: string, ids: string[], path = 'ROADMAP.md', options: Partial<FileSource> = {}) {
  const changed = await markDone([{ path, ...options }], filesOf({ [path]: text }), ids);
  return Buffer.from(changed.get(path) ?? text).toString();
}

/** Each task's prerequisites, by id. */
export function graphOf({ tasks }: Awaited<ReturnType<typeof read>>) {
  return Object.fromEntries(tasks.map((task) => [task.id, task.dependsOn]));
}
