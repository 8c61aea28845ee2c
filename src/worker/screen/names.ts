import { posix } from 'node:path';
import type { Touch } from '../../git/history.ts';

/** The touches that add a file. One whose commit removes a file of the same content or name has only moved it. */
export function newFiles(touches: Touch[]): Touch[] {
  const signs = ({ commit, path }: Touch, blob?: string): string[] =>
    [blob, posix.basename(path)].map((sign) => `${commit} ${sign}`);
  const removed = new Map<string, number>();
  for (const touch of touches.filter(({ after }) => after === undefined))
    for (const sign of signs(touch, touch.before)) removed.set(sign, (removed.get(sign) ?? 0) + 1);
  const isMoved = (touch: Touch): boolean => {
    const sign = signs(touch, touch.after).find((one) => removed.get(one));
    if (sign !== undefined) removed.set(sign, (removed.get(sign) ?? 0) - 1);
    return sign !== undefined;
  };
  const added = touches.filter((touch) => touch.added && !isMoved(touch));
  return [...new Map(added.map((touch) => [touch.path, touch])).values()];
}

/** The deepest folder that holds more than half of these paths. */
export function busiestFolder(paths: string[]): string {
  const counts = new Map<string, number>();
  for (const folder of paths.flatMap(foldersAbove)) counts.set(folder, (counts.get(folder) ?? 0) + 1);
  const busy = [...counts].filter(([, count]) => count > paths.length / 2).map(([folder]) => folder);
  return busy.toSorted((a, b) => b.length - a.length)[0] || './';
}

/** From the top, which is empty, down. Each other one ends in a slash. */
export function foldersAbove(path: string): string[] {
  return ['', ...[...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index + 1))];
}

/** The names in a folder's tree object that macOS or Windows would take for one. `idLength` is in hex digits. */
export function collisionsIn(folder: string, tree: Buffer, idLength: number): Array<[string, string]> {
  const entries = tree.toString('latin1').matchAll(new RegExp(String.raw`\d+ ([^\0]+)\0[^]{${idLength / 2}}`, 'gy'));
  const seen = new Map<string, string>();
  const pairs: Array<[string, string]> = [];
  for (const [, bytes = ''] of entries) {
    const name = Buffer.from(bytes, 'latin1').toString();
    // Names that are not UTF-8 would all decode to the same replacement character.
    const folded = name.includes('\uFFFD') ? bytes : name.normalize().toLowerCase();
    const other = seen.get(folded);
    if (other === undefined) seen.set(folded, name);
    else pairs.push([folder + other, folder + name]);
  }
  return pairs;
}
