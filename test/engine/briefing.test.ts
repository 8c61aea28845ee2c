import { expect, test } from 'vitest';
import { drafted, planned, world } from '../support/world.ts';

test.each([
  [true, ['fixer']],
  [false, ['diagnoser', 'fixer']],
  [undefined, ['diagnoser', 'fixer']],
])('a BLOCK whose findings are listed (%j) goes to %j', (listed, roles) => {
  const w = world();
  const { change } = drafted(w).verified().published().reviewed(false);
  Object.assign(change.jobs.at(-1).result.outcome, { listed });
  const { agents } = planned(w).ledger.changes[0].jobs.at(-1);
  expect(agents.map(({ role }) => role)).toEqual(roles);
});
