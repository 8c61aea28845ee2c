import { expect, test } from 'vitest';
import { drafted, mergeable, moveBase, planned, world } from '../support/world.ts';

test.each([
  [undefined, 'merge T1'],
  [['VERSION'], 'review T1'],
])('after an update that altered %j, a signed-off change is at: %s', (altered, next) => {
  const w = world();
  const change = mergeable(w);
  moveBase(w);
  change.updated({ altered }).verified().published();
  expect(planned(w).does).toEqual([next]);
});

test('an approval does not outlast an update that altered the patch', () => {
  const w = world();
  const change = drafted(w).verified({ files: ['LICENSE'] });
  change.change.approved.push(change.facts.head);
  moveBase(w);
  change
    .updated({ altered: ['VERSION'] })
    .verified({ files: ['LICENSE'] })
    .reviewed();
  expect(planned(w).reasons).toEqual({ T1: 'protected' });
});
