import type { Store } from '../model/ports.ts';
import { tryLock, waitForLock } from '../os/lock.ts';
import { appendEvents } from './events.ts';
import { loadLedger, mendLedger, saveLedger } from './ledger-file.ts';
import { makeIgnoredFolder, statePath } from '../os/state-folder.ts';

/** The store in `.orchestrator/state/`. Until it is locked, it writes nothing. */
export function fileStore(root: string): Store {
  return {
    async lock(patience) {
      await makeIgnoredFolder(statePath(root));
      const [folder, claim] = [statePath(root, 'lock'), { purpose: 'writing the ledger' }];
      const release = await (patience > 0
        ? waitForLock(folder, claim, AbortSignal.timeout(patience))
        : tryLock(folder, claim));
      try {
        if (release) await mendLedger(root);
        return release;
      } catch (error) {
        await release?.();
        throw error;
      }
    },
    load: () => loadLedger(root),
    save: (ledger) => saveLedger(root, ledger),
    record: (events) => appendEvents(root, events),
  };
}
