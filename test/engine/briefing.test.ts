import { expect, test } from 'vitest';
import { briefing } from '../../src/engine/dispatch/briefing.ts';
import { finish } from '../../src/engine/settle/finish.ts';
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

test("a finished task keeps its authors' report, until a hundred more have finished", () => {
  const w = world();
  for (let number = 0; number <= 100; number++) {
    const { change, facts } = drafted(w, `T${number}`);
    Object.assign(change.jobs[0].result.outcome, { summary: `Report ${number}` });
    change.merged = { head: facts.head, at: w.now };
    finish(w.ledger, change, w);
  }
  const next = drafted(w, 'NEXT');
  expect(briefing(w.ledger, next.change, { ...next.task, dependsOn: ['T0', 'T1'] }).prerequisites).toEqual([
    { task: 'T1', title: 'Title of T1', summary: 'Report 1' },
  ]);
});
