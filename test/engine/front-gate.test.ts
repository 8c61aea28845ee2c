// A gate that is added to the table must hold in every mode of the queue, with no line about it anywhere else.
import { afterEach, describe, expect, test } from 'vitest';
import { wait } from '../../src/engine/change/step.ts';
import type { Gate } from '../../src/engine/gates/gate.ts';
import { GATES } from '../../src/engine/gates/table.ts';
import { queueMode } from '../../src/engine/queue/mode.ts';
import { HOUR } from '../../src/model/time.ts';
import { train, treeOf } from '../support/train.ts';
import { moveBase, planned } from '../support/world.ts';

const table: Record<string, Gate> = GATES;
const CLOSED = 'the made-up gate is closed';

/** Adds a `front` gate that only the commits in the returned set have passed. */
function addGate() {
  const passed = new Set<string>();
  table.madeUp = {
    stage: 'front',
    pending: (_situation, { head }) => (passed.has(head) ? undefined : wait({ reason: 'queue', detail: CLOSED })),
  };
  return passed;
}

afterEach(() => {
  delete table.madeUp;
});

const merges = (w: Parameters<typeof planned>[0]) => planned(w).does.filter((does) => does.startsWith('merge'));
const HARDWARE = { hardware: { command: 'measure', batch: 2 } };

describe.each([
  ['serial', { merge: { train: 1 } }, undefined],
  ['serial', { merge: { train: 1, up_to_date: false } }, undefined],
  ['serial', {}, { checks: true, upToDate: true }],
  ['serial', {}, { queue: true }],
  ['train', {}, undefined],
  ['train', {}, { checks: true }],
  ['train', HARDWARE, undefined],
  ['forge', {}, { checks: true, queue: true }],
])('in the %s queue, with %j and %j', (kind, config, demands) => {
  test('nothing merges until the gate has been passed, and then only what passed', () => {
    const { w, cars } = train(2, config, demands);
    if (w.config.hardware) cars[1].onHardware(true, ['T1', 'T2']);
    expect(queueMode({ ...w, snapshot: w.forge }).kind).toBe(kind);
    expect(merges(w)).toContain('merge T1');

    const passed = addGate();
    expect(merges(w)).toEqual([]);
    expect(planned(w).waits).toContainEqual(expect.objectContaining({ task: 'T1', detail: CLOSED }));
    moveBase(w);
    for (const { facts } of cars) facts.containsTip = false;
    expect(merges(w)).toEqual([]);
    cars[0].facts.containsTip = true;
    passed.add(cars[0].facts.head);
    expect(merges(w)).toEqual(['merge T1']);
  });
});

test('a car that would merge as its candidate is updated, so that the gate sees the tree that merges', () => {
  const { w, cars, mergeFront } = train(2);
  mergeFront();
  expect(merges(w)).toEqual(['merge T2']);
  const passed = addGate().add(cars[1].facts.head);
  expect(planned(w).does).toEqual(['update T2']);

  cars[1].updated().published().verified().facts.tree = treeOf('T1', 'T2');
  expect(merges(w)).toEqual([]);
  passed.add(cars[1].facts.head);
  expect(merges(w)).toEqual(['merge T2']);
});

test.each([1, 8])('with merge.train %i, a front that the gate keeps waiting steps aside in the end', (length) => {
  const { w } = train(2, { merge: { train: length } });
  addGate();
  w.now += w.config.limits.queue_timeout + HOUR;
  expect(planned(w).ledger.front.task).toBe('T2');
});
