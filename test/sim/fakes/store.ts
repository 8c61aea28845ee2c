import { emptyLedger, type Ledger, ledgerSchema } from '../../../src/model/ledger.ts';
import type { Store } from '../../../src/engine/ports.ts';

export function fakeStore() {
  let text = JSON.stringify(emptyLedger());
  let held = false;
  const port: Store = {
    async lock() {
      if (held) return undefined;
      held = true;
      return async () => void (held = false);
    },
    load: async () => JSON.parse(text),
    // As on the disk, a field that the schema lacks is lost, and a misshapen ledger is refused.
    save: async (ledger) => void (text = JSON.stringify(ledgerSchema.parse(ledger))),
    record: async () => {},
  };
  return { port, text: () => text, saved: (): Ledger => JSON.parse(text), holderDied: () => void (held = false) };
}
