import { readFileSync } from 'node:fs';

/** A JSON file of an agent program's own. If it is missing or damaged, that is for the program to say. */
export function readSettings(path: string): Record<string, unknown> {
  try {
    return { ...(JSON.parse(readFileSync(path, 'utf8').trim()) as object) };
  } catch {
    return {};
  }
}
