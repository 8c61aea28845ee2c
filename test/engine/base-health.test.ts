import { expect, test } from 'vitest';
import { checksKey } from '../../src/engine/gates/evidence.ts';
import { decide } from '../../src/engine/owner/commands.ts';
import { resumed } from '../../src/engine/owner/verbs/mode.ts';
import { digest } from '../../src/model/digest.ts';
import { addJob, ci, drafted, mergeable, moveBase, NOW, planned, task, world } from '../support/world.ts';

function checkBase(w, pass) {
  const checks = [{ source: 'check' as const, command: 'npm test', pass, ms: 1, output: 'TypeError' }];
  addJob(
    w,
    w.ledger.baseJobs,
    { kind: 'check-base', sha: w.git.tip, key: checksKey(w.config) },
    { kind: 'checked', pass, checks },
  );
}

/** Two changes that fail on a base that has not been checked. */
function failing() {
  const w = world(['T3']);
  w.ledger.base.green = [];
  w.config.caps.open = 2;
  for (const id of ['T1', 'T2']) drafted(w, id).verified({ pass: false });
  return w;
}

test('the first tip is not checked unasked, but a push by someone else is', () => {
  const w = world();
  w.ledger.base = { green: [], red: [] };
  w.ledger = planned(w).ledger;
  expect(w.ledger.baseJobs).toEqual([]);
  moveBase(w, 'pushed', { green: false });
  expect(planned(w).does).toEqual(['check-base']);
});

test('no fixer is spent until the base is known to pass', () => {
  const w = failing();
  expect(planned(w).does).toEqual(['check-base']);
  checkBase(w, true);
  expect(planned(w).does).toEqual(['fix T1']);
});

test('a base that fails once is run again, and a pass then clears it', () => {
  const w = failing();
  checkBase(w, false);
  expect(planned(w).does).toEqual(['check-base']);
  checkBase(w, true);
  expect(planned(w).base.state).toBe('green');
});

test('a check that is known to be flaky gets one more run before the base is red', () => {
  const w = world();
  moveBase(w, 'pushed', { green: false });
  w.ledger.flakes = [1, 2].map(() => ({ check: 'npm test', sha: w.git.tip, at: w.now }));
  checkBase(w, false);
  checkBase(w, false);
  expect(planned(w)).toMatchObject({ does: ['check-base'], actionItems: [] });
  checkBase(w, false);
  expect(planned(w).does).toEqual([expect.stringMatching(/^dispatch repair-/)]);
});

test('a red base charges no task, merges nothing else, and raises one repair', () => {
  const w = failing();
  mergeable(w, 'T4');
  checkBase(w, false);
  checkBase(w, false);
  const result = planned(w);
  expect(result.does).toEqual([expect.stringMatching(/^dispatch repair-/)]);
  expect(result.reasons).toEqual({ T1: 'base-red', T2: 'base-red', T3: 'base-red', T4: 'base-red' });
  expect(result.ledger.changes.at(-1).brief).toContain('TypeError');
  expect(planned({ ...w, ledger: result.ledger }).does).toEqual([]);
});

test('once the base is mended, what failed on it is updated and not fixed', () => {
  const w = failing();
  moveBase(w);
  expect(planned(w).does).toEqual(['update T1', 'update T2']);
});

test('a base whose checks could not even run gets no repair, and is checked again after resume', () => {
  const w = failing();
  const work = { kind: 'check-base' as const, sha: w.git.tip, key: checksKey(w.config) };
  for (const reason of ['no disk', 'no disk']) addJob(w, w.ledger.baseJobs, work, { kind: 'failed', reason });
  expect(planned(w)).toMatchObject({ does: [], actionItems: [{ command: 'orchestrator resume --only base-check' }] });
  expect(planned({ ...w, ledger: resumed(w.ledger, 'base-check') }).does).toEqual(['check-base']);
});

test('a repair that did not mend the base is not followed by another', () => {
  const w = world();
  w.ledger.base.green = [];
  checkBase(w, false);
  checkBase(w, false);
  const repair = { task: 'repair-1', title: '', end: 'merged' as const, at: NOW, evidence: [], runs: [] };
  w.ledger.finished.push({ ...repair, repairs: '1'.repeat(40), commit: w.git.tip });
  expect(planned(w)).toMatchObject({ does: [], actionItems: [{ command: 'orchestrator retry repair-1' }] });
});

test('a repair that the owner has squashed by hand is not merged again', () => {
  const w = world([task('repair-1', { fingerprint: digest('Mend it') })], { merge: { up_to_date: false } });
  const { change, facts } = mergeable(w, 'repair-1');
  Object.assign(change, { repairs: w.git.tip, brief: 'Mend it' });
  w.roadmap.tasks = [];
  moveBase(w, 'squashed', { green: false });
  expect(planned(w).does).toEqual(['merge repair-1', 'check-base']);
  facts.landed = true;
  expect(planned(w)).toMatchObject({
    does: ['check-base'],
    ledger: { changes: [] },
  });
  // Nor after a merge of ours that did not go through.
  change.merging = facts.head;
  expect(planned(w).does).toEqual(['check-base']);
});

test("a retry of a repair lets no agent at another task's work that the owner handed back", () => {
  const w = world();
  const own = drafted(w);
  own.change.jobs = [];
  own.change.handedBack = 0;
  own.job({ kind: 'hand-back' }, { kind: 'failed', reason: 'nothing is changed' });
  w.ledger.base.red.push(own.change.base);
  const repair = { task: 'repair-1', title: '', end: 'dropped' as const, at: NOW, evidence: [], runs: [] };
  w.ledger.finished.push({ ...repair, repairs: own.change.base });
  w.ledger = decide(w, { verb: 'retry', task: 'repair-1' }).ledger;
  expect(planned(w)).toMatchObject({ does: [], actionItems: [{ command: 'orchestrator hand-back T1' }] });
});

test('a check on the base that is not required raises an action item and freezes nothing', () => {
  const w = world([], {}, { hosted: true });
  mergeable(w);
  w.forge.base.ci = ci('pass', { advisory: ['nightly'] });
  expect(planned(w)).toMatchObject({
    does: ['merge T1'],
    actionItems: [{ message: expect.stringContaining('nightly') }],
  });
});
