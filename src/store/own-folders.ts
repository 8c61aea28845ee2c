import { existsSync } from 'node:fs';
import { join, sep } from 'node:path';
import { worktreesFolder } from '../git/checkout.ts';
import type { Ledger } from '../model/ledger.ts';

/**
 * The ledger names each task's folder by its whole path, and may have been moved or copied with the checkout. After a
 * move, a folder that stayed behind is still used. A copy gets folders of its own, and leaves the original's alone.
 */
export function withOwnFolders(root: string, ledger: Ledger): Ledger {
  const own = worktreesFolder(root);
  for (const place of [...ledger.changes, ...ledger.finished.flatMap(({ leftover }) => leftover ?? [])]) {
    if (place.worktree.startsWith(own + sep)) continue;
    const [, formerRoot, name = ''] = /^(.*)\.worktrees[\\/]([^\\/]+)$/.exec(place.worktree) ?? [];
    if (formerRoot === undefined) continue;
    const here = join(own, name);
    if (existsSync(here) || !existsSync(place.worktree) || existsSync(join(formerRoot, '.git'))) place.worktree = here;
  }
  return ledger;
}
