import { expect, test } from 'vitest';
import { ci, mergeable, moveBase, planned, world } from '../support/world.ts';

test('a change whose CI has lapsed is updated, even where it need not be up to date, since no other run will come', () => {
  const w = world([], { merge: { up_to_date: false } }, { hosted: true });
  mergeable(w);
  moveBase(w);
  const [pull] = w.forge.pulls;
  pull.ci = ci('silent');
  expect(planned(w).does).not.toContain('update T1');
  pull.ci = ci('silent', { lapsed: true });
  expect(planned(w).does).toContain('update T1');
});
