import { existsSync, lstatSync, readdirSync, rmdirSync, type Stats } from 'node:fs';
import { join } from 'node:path';
import { setImmediate as breathe } from 'node:timers/promises';
import { isAmong } from '../../git/own/preparation.ts';
import { removeTree } from '../../os/files.ts';

/** Untracked paths of a room, each with what it was: a folder, something that `checks_keep` names, or a size and a time. */
export type Listing = Map<string, string>;

/** A room's untracked files. */
export interface Untracked {
  room: string;
  /** As git lists them: a folder with no tracked file stands for all that is in it. */
  entries: string[];
  isKept: (path: string) => boolean;
  /** The paths of `copy`, and the checkout that they come from. */
  copy: { paths: string[]; root: string };
}

const [FOLDER, KEPT] = ['folder', 'kept'];

/** What is there now, apart from the copies. */
export async function listUntracked(untracked: Untracked): Promise<Listing> {
  const listing: Listing = new Map();
  const visit = async (path: string): Promise<void> => {
    const stats = lstatSync(join(untracked.room, path), { throwIfNoEntry: false });
    if (!stats) return;
    if (untracked.isKept(path)) return void listing.set(path, KEPT);
    if (!isCopy(untracked, path)) listing.set(path, stateOf(stats));
    if (stats.isDirectory()) for (const child of await childrenOf(untracked, path)) await visit(child);
  };
  for (const entry of untracked.entries) await visit(entry);
  return listing;
}

/**
 * Removes all that is not in `listing`, apart from the copies and, if `keep` is set, what `checks_keep` names. Says
 * whether all of `listing` is still as it was.
 */
export async function sweep(untracked: Untracked, listing: Listing, keep: boolean): Promise<boolean> {
  let intact = 0;
  const visit = async (path: string): Promise<void> => {
    const full = join(untracked.room, path);
    const stats = lstatSync(full, { throwIfNoEntry: false });
    if (!stats && path.includes('\uFFFD')) throw new Error(`the name of ${full} is not UTF-8`);
    if (!stats) return;
    const listed = listing.get(path);
    if (keep && listed !== FOLDER && untracked.isKept(path)) return void (intact += Number(listed === KEPT));
    const stays = listed === stateOf(stats) || isCopy(untracked, path);
    if (listed !== FOLDER && listed === stateOf(stats)) intact++;
    if (!stays && !(keep && stats.isDirectory())) return removeTree(full);
    if (!stats.isDirectory()) return;
    for (const child of await childrenOf(untracked, path)) await visit(child);
    if (!stays && readdirSync(full).length === 0) rmdirSync(full);
  };
  for (const entry of untracked.entries) await visit(entry);
  return intact === [...listing.values()].filter((state) => state !== FOLDER).length;
}

function stateOf(stats: Stats): string {
  return stats.isDirectory() ? FOLDER : `${stats.size} ${stats.mtimeMs}`;
}

/** A folder on the way to a copy counts too. */
function isCopy({ copy }: Untracked, path: string): boolean {
  const named = isAmong(path, copy.paths) || copy.paths.some((listed) => listed.startsWith(`${path}/`));
  return named && existsSync(join(copy.root, path));
}

/** Synchronous calls walk a large folder several times faster. The pause lets the job's timers run. */
async function childrenOf({ room }: Untracked, path: string): Promise<string[]> {
  await breathe();
  return readdirSync(join(room, path)).map((name) => `${path}/${name}`);
}
