import { expect, test } from 'vitest';
import { plan } from '../../src/engine/plan.ts';
import { apply } from '../../src/tick/apply.ts';
import { fakeStore } from '../sim/fakes/store.ts';
import { mergeable, sha, world } from '../support/world.ts';

test('apply leaves its plan as it was, and gives one in which the merged task is done', async () => {
  const w = world(['T1', 'T2']);
  mergeable(w);
  const planned = plan(w);
  const before = structuredClone(planned);
  const ports = {
    store: fakeStore().port,
    repository: {},
    runner: { start: async () => {} },
    forge: { merge: async () => ({ state: 'merged', commit: sha('merge') }) },
    reporter: { describe: async () => ({}) },
  };
  const { plan: after, failures } = await apply(ports, w, planned);
  expect(failures).toEqual([]);
  expect(planned).toEqual(before);
  expect(after).toMatchObject({ queue: [], tasks: [{ state: 'done', pr: 1 }, { state: 'active' }] });
});
