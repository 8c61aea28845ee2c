import { expect, test } from 'vitest';
import { HOUR } from '../../src/model/time.ts';
import { drafted, mergeable, moveBase, NOW, planned, world } from '../support/world.ts';

const HARDWARE = { hardware: { command: './gpu-test.sh' } };

function twoQueued(config = {}) {
  const w = world([], config);
  const [first, second] = [mergeable(w, 'T1'), mergeable(w, 'T2')];
  [first.change.queued_at, second.change.queued_at] = [NOW - 2, NOW - 1];
  w.ledger.front = { task: 'T1', since: NOW, updates: 0 };
  return { w, first, second };
}

test('one change merges at a time, and only the front is updated', () => {
  const { w } = twoQueued();
  expect(planned(w)).toMatchObject({ does: ['merge T1'], reasons: { T2: 'queue' }, queue: ['T1', 'T2'] });
  moveBase(w);
  expect(planned(w).does).toEqual(['update T1']);
});

test('the front keeps its place while its new head is tested', () => {
  const { w, first } = twoQueued();
  first.updated().published();
  expect(planned(w)).toMatchObject({ does: ['verify T1'], reasons: { T2: 'queue' } });
});

test('the front steps aside when it fails by its own fault', () => {
  const { w, first } = twoQueued();
  first.updated({ foreign: true }).published().verified({ pass: false });
  expect(planned(w).does.toSorted()).toEqual(['fix T1', 'merge T2']);
});

test('the front steps aside when its deadline passes', () => {
  const { w, first } = twoQueued();
  first.updated().published();
  w.now += 4 * HOUR;
  expect(planned(w).does).toContain('merge T2');
});

test('the front steps aside once it has been restarted twice', () => {
  const { w } = twoQueued();
  moveBase(w);
  w.ledger.front.updates = 2;
  expect(planned(w).does).toEqual(['update T1']);
  w.ledger.front.updates = 3;
  expect(planned(w).does).toEqual(['update T2']);
});

test('with merge.up_to_date off, a change behind the tip merges as it is', () => {
  const { w } = twoQueued({ merge: { up_to_date: false } });
  moveBase(w);
  expect(planned(w).does).toEqual(['merge T1']);
});

test('there is one hardware job, for the front, and none while another program has the slot', () => {
  const { w } = twoQueued(HARDWARE);
  expect(planned(w)).toMatchObject({ does: ['hardware T1'], json: { hw_dispatch: 1 } });
  w.hardwareHolder = 'a build script';
  expect(planned(w)).toMatchObject({ does: [], reasons: { T1: 'hardware' } });
});

test('a hardware job that is being ended still holds the slot', () => {
  const { w, first } = twoQueued(HARDWARE);
  first.job({ kind: 'hardware', sha: first.facts.head, key: '' });
  w.ledger.decisions.push({ task: 'T1', cancelled: true, notes: [] });
  expect(planned(w)).toMatchObject({ does: ['end-job T1'], reasons: { T2: 'hardware' } });
});

test('a hardware FAIL blocks the merge, is not overridden, and stays an action item until a PASS', () => {
  const w = world([], HARDWARE);
  const change = mergeable(w).measured(false);
  change.change.approved.push(change.facts.head);
  change.change.retryFrom = change.change.jobs.length;
  const item = { task: 'T1', message: expect.stringMatching(/FAIL: 42 fps.*\/artifacts/) };
  expect(planned(w)).toMatchObject({
    json: { merges: [], hw_failed: [1], fixers: [{ kind: 'hardware' }] },
    actionItems: [item],
  });
  change.fixed('hardware').verified().reviewed().published();
  expect(planned(w)).toMatchObject({ does: ['hardware T1'], actionItems: [item] });
  change.measured();
  expect(planned(w)).toMatchObject({ does: ['merge T1'], actionItems: [] });
});

test('a broken rig charges nothing, and lets changes that do not need it pass', () => {
  const w = world([], HARDWARE);
  const change = mergeable(w);
  change.job({ kind: 'hardware', sha: change.facts.head, key: '' });
  const outcome = {
    kind: 'unavailable',
    unavailable: { subject: 'hardware', cause: 'unknown', detail: 'nvcc: not found' },
    edited: false,
  };
  w.jobs.set(change.change.jobs.at(-1).id, { state: 'finished', result: { outcome, ended_at: NOW, runs: [] } });
  drafted(w, 'T2')
    .verified({ files: ['README.md'] })
    .published()
    .reviewed();
  expect(planned(w)).toMatchObject({ does: ['merge T2'], reasons: { T1: 'cooldown' }, states: { T1: 'active' } });
});

test.each([
  [{}, ['src/a.js'], 'hardware'],
  [{}, ['docs/a.md'], 'merge'],
  [{ paths: ['kernels/**'] }, ['src/a.js'], 'merge'],
  [{ paths: ['kernels/'] }, ['kernels/deep/a.cu'], 'hardware'],
  [{ skip_paths: ['web/**'] }, ['web/a.js'], 'merge'],
  [{ skip_paths: ['web/**'] }, ['web/a.js', 'a.cu'], 'hardware'],
])('with the gate narrowed by %j, %j goes to %s', (narrowed, files, next) => {
  const w = world([], { hardware: { command: 'gpu', ...narrowed } });
  drafted(w).verified({ files }).published().reviewed();
  expect(planned(w).does).toEqual([`${next} T1`]);
});
