import type { Ledger } from '../model/ledger.ts';
import { withPosted } from '../model/posted.ts';
import type { Store } from '../engine/ports.ts';
import { tryLock, waitForLock } from '../os/locks/lock.ts';
import { appendEvents } from './events.ts';
import { withOwnFolders } from './own-folders.ts';
import { post, readInbox } from './inbox.ts';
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
        await takeInPost(root);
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
    post: (posted) => post(root, posted),
    hasPost: async () => (await readInbox(root)).length > 0,
    record: (events) => appendEvents(root, events),
  };
}

async function takeInPost(root: string): Promise<void> {
  for (const { posted, remove } of await readInbox(root)) {
    await saveLedger(root, withPosted(await loadLedger(root), posted));
    await remove();
  }
}

/** Most ticks change nothing, and need not write out a long history to find that. Its lines are replaced, never edited. */
function sameAs({ finished, ...open }: Ledger): (ledger: Ledger) => boolean {
  const [text, lines] = [JSON.stringify(open), [...finished]];
  return ({ finished: now, ...rest }) =>
    now.length === lines.length && now.every((line, index) => line === lines[index]) && JSON.stringify(rest) === text;
}
