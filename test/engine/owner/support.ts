import { decide, effectiveCommands } from '../../../src/engine/owner/commands.ts';
import { plan } from '../../../src/engine/plan.ts';
import type { TestWorld } from '../../support/world.ts';

/** Gives a command about T1, and leaves the world with its result. */
export function say(w: TestWorld, verb, rest = {}) {
  const decided = decide(w, { verb, task: 't1', ...rest });
  const { ledger } = decided;
  // The builder's handles keep pointing at the changes that the world holds.
  ledger.changes = ledger.changes.map((change) =>
    Object.assign(w.ledger.changes.find(({ task }) => task === change.task) ?? {}, change),
  );
  w.ledger = ledger;
  return decided;
}

export const offered = (w: TestWorld, task = 'T1') => effectiveCommands({ world: w, plan: plan(w) })(task);
