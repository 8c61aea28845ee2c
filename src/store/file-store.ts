import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, rm } from 'node:fs/promises';
import { join, sep } from 'node:path';
import { worktreesFolder } from '../git/checkout.ts';
import type { Ledger } from '../model/ledger.ts';
import { type Posted, postedSchema, withPosted } from '../model/posted.ts';
import type { Store } from '../engine/ports.ts';
import { listIfPresent, readJsonIfWhole, writeAtomic } from '../os/files.ts';
import { tryLock, waitForLock } from '../os/locks/lock.ts';
import { appendEvents } from './events.ts';
import { loadLedger, mendLedger, saveLedger } from './ledger-file.ts';
import { keptPath, makeIgnoredFolder, migrateKeptFiles, statePath } from '../os/state-folder.ts';

/** The store in `.orchestrator/state/`. Until it is locked, it writes nothing. */
export function fileStore(root: string): Store {
  // While the lock is held: whether the files are sound, and a test for a ledger that is what they hold.
  let sound = false;
  let isSaved: ((ledger: Ledger) => boolean) | undefined;
  return {
    async lock(timeout) {
      await makeIgnoredFolder(statePath(root));
      const [folder, claim] = [keptPath(root, 'lock'), { purpose: 'writing the ledger' }];
      const release = await (timeout > 0
        ? waitForLock(folder, claim, AbortSignal.timeout(timeout))
        : tryLock(folder, claim));
      try {
        if (!release) return undefined;
        await migrateKeptFiles(root);
        [sound, isSaved] = [await mendLedger(root), undefined];
        await applyInbox(root);
        return async () => {
          [sound, isSaved] = [false, undefined];
          await release();
        };
      } catch (error) {
        await release?.();
        throw error;
      }
    },
    async load() {
      // The inbox first: what leaves it in between is in the ledger by then.
      const inbox = await readInbox(root);
      const ledger = withOwnFolders(root, await loadLedger(root));
      if (sound) isSaved = sameAs(ledger);
      return inbox.map(({ posted }) => posted).reduce(withPosted, ledger);
    },
    async save(ledger) {
      if (isSaved?.(ledger)) return;
      [sound, isSaved] = [false, undefined];
      await saveLedger(root, ledger);
    },
    async post(posted) {
      await mkdir(keptPath(root, 'inbox'), { recursive: true });
      await writeAtomic(keptPath(root, 'inbox', `${Date.now()}-${randomUUID()}.json`), JSON.stringify(posted));
    },
    hasPost: async () => (await readInbox(root)).length > 0,
    record: (events) => appendEvents(root, events),
  };
}

/** The owner's commands that wait to enter the ledger, one to a file, oldest first. The lock's next holder applies them. */
async function readInbox(root: string): Promise<Array<{ posted: Posted; remove: () => Promise<void> }>> {
  const names = (await listIfPresent(keptPath(root, 'inbox'))).filter((name) => name.endsWith('.json')).sort();
  const entries = names.map(async (name) => {
    const path = keptPath(root, 'inbox', name);
    const posted = postedSchema.safeParse(await readJsonIfWhole(path)).data;
    return posted ? [{ posted, remove: () => rm(path, { force: true }) }] : [];
  });
  return (await Promise.all(entries)).flat();
}

async function applyInbox(root: string): Promise<void> {
  for (const { posted, remove } of await readInbox(root)) {
    await saveLedger(root, withPosted(await loadLedger(root), posted));
    await remove();
  }
}

/**
 * The ledger names each task's folder by its whole path, and may have been moved or copied with the checkout. After a
 * move, a folder that stayed behind is still used. A copy gets folders of its own, and leaves the original's alone.
 */
function withOwnFolders(root: string, ledger: Ledger): Ledger {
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

/** Most ticks change nothing, and need not write out a long history to find that. Its lines are replaced, never edited. */
function sameAs({ finished, ...open }: Ledger): (ledger: Ledger) => boolean {
  const [text, lines] = [JSON.stringify(open), [...finished]];
  return ({ finished: now, ...rest }) =>
    now.length === lines.length && now.every((line, index) => line === lines[index]) && JSON.stringify(rest) === text;
}
