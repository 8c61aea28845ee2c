import { emptyLedger, type Ledger, ledgerSchema } from '../../../src/model/ledger.ts';
import { type Posted, withPosted } from '../../../src/model/posted.ts';
import type { Store } from '../../../src/engine/ports.ts';

export function fakeStore() {
  let text = JSON.stringify(emptyLedger());
  let held = false;
  let inbox: Posted[] = [];
  const load = (): Ledger => inbox.reduce(withPosted, JSON.parse(text));
  const port: Store = {
    async lock() {
      if (held) return undefined;
      held = true;
      if (inbox.length > 0) [text, inbox] = [JSON.stringify(load()), []];
      return async () => void (held = false);
    },
    load: async () => load(),
    post: async (posted) => void inbox.push(JSON.parse(JSON.stringify(posted))),
    hasPost: async () => inbox.length > 0,
    // As on the disk, a field that the schema lacks is lost, and a misshapen ledger is refused.
    async save(ledger) {
      const given = JSON.stringify(ledger);
      if (given !== text) text = JSON.stringify(ledgerSchema.parse(ledger));
    },
    record: async () => {},
  };
  return { port, saved: (): Ledger => JSON.parse(text), holderDied: () => void (held = false) };
}

/** For benchmarks, where no process dies. Writing the ledger out and reading it back would take a third of their time. */
export function storeInMemory(): ReturnType<typeof fakeStore> {
  let kept = emptyLedger();
  const store = fakeStore();
  const port: Store = { ...store.port, load: async () => kept, save: async (ledger) => void (kept = ledger) };
  return { ...store, port, saved: () => kept };
}
