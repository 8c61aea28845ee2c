import { expect, test } from 'vitest';
import { recordResult } from '../../src/engine/settle/record-result.ts';
import { HOUR } from '../../src/model/time.ts';
import { ci, drafted, mergeable, moveBase, NOW, planned, sha, world } from '../support/world.ts';

/** T1 is at the front and has just had the base merged in. T2 is ready behind it. */
function updatedAtFront(config = {}, hosted = false) {
  const w = world([], config, { hosted });
  const [first, second] = [mergeable(w, 'T1'), mergeable(w, 'T2')];
  Object.assign(first.change, { queued_at: NOW - 2, ready: first.facts.head });
  w.ledger.front = { task: 'T1', since: NOW, updates: 1 };
  first.updated().published();
  return { w, first, second };
}

const nextFix = (w) => planned(w).actions.find((action) => action.kind === 'start').job;

/** Plays the fix that the planner asks for. */
function mend(w, change) {
  const { work } = nextFix(w);
  change.fixed().change.jobs.at(-1).work = work;
  return change;
}

function conflicts(w, change, foreign = false) {
  const work = { kind: 'update', sha: change.facts.head, onto: w.git.tip, foreign };
  return change.job(work, { kind: 'conflict', files: ['a'] });
}

test('a change keeps the front from its clash until it has merged', () => {
  const { w, first } = updatedAtFront();
  first.verified({ pass: false });
  expect(planned(w).does).toEqual(['fix T1']);
  mend(w, first);
  expect(planned(w).does).toEqual(['verify T1']);
  first.verified();
  expect(planned(w).does).toEqual(['review T1']);
  first.reviewed().published();
  expect(planned(w).does).toEqual(['merge T1']);
});

test('it keeps the front while the base is checked, and while CI is rerun', () => {
  const local = updatedAtFront();
  local.w.ledger.base.green = [];
  local.first.verified({ pass: false });
  expect(planned(local.w).does).toEqual(['check-base']);

  const { w, first } = updatedAtFront({}, true);
  first.verified().pull.ci = ci('fail', { checks: ['test'], attempt: '1' });
  expect(planned(w).does).toEqual(['rerun T1']);
  first.pull.ci.attempt = undefined;
  expect(planned(w).does).toEqual(['fix T1']);
  expect(nextFix(w).work).toMatchObject({ failure: { clash: { soundAt: first.change.ready }, needsPush: true } });
});

test('it keeps the front while a flaky check has its extra run', () => {
  const { w, first } = updatedAtFront();
  w.ledger.flakes = [1, 2].map(() => ({ check: 'test', sha: w.git.tip, at: w.now }));
  first.verified({ pass: false });
  const runs = first.change.jobs.filter(({ result }) => result?.outcome.pass === false);
  for (const { result } of runs) result.outcome.checks[0].command = 'test';
  expect(planned(w)).toMatchObject({ does: ['verify T1'], queue: ['T1', 'T2'] });
});

/** T1 is being mended at the front, and T3 is a draft that has yet to be reviewed. */
function draftBehindClash() {
  const { w, first } = updatedAtFront();
  mend(w, first.verified({ pass: false }));
  return { w, first, draft: drafted(w, 'T3').verified().published() };
}

test('a draft is reviewed on top of a change that broke on others, and so only once', () => {
  const { w, first, draft } = draftBehindClash();
  expect(planned(w)).toMatchObject({ does: ['verify T1'], reasons: { T3: 'queue' } });
  first.verified().reviewed().published();
  first.change.merged = { head: first.facts.head, at: NOW };
  w.ledger = planned(w).ledger;
  expect(w.ledger.finished).toMatchObject([{ task: 'T1', clashed: true }]);
  w.ledger.changes = [draft.change];
  moveBase(w);
  expect(planned(w).does).toContain('update T3');
  draft.updated().verified().published();
  moveBase(w, 'later tip');
  w.ledger.finished.push({ ...w.ledger.finished[0], task: 'T4' });
  expect(planned(w).does).toContain('review T3');
});

test('it waits for `queue_timeout` at most, and not for a merge that is refused', () => {
  const { w, first } = draftBehindClash();
  expect(planned(w).waits.find(({ task }) => task === 'T3').until).toBeLessThanOrEqual(NOW + 3 * HOUR + 1);
  first.verified().reviewed().published();
  const [merge] = planned(w).actions;
  recordResult(w.ledger, merge, { kind: 'merge', result: { state: 'refused', reason: 'a rule' } }, w);
  w.ledger.changes = w.ledger.changes.filter(({ task }) => task !== 'T2');
  expect(planned(w).does).toContain('review T3');
});

test('it does not wait for one that is held, or that only had a conflict', () => {
  const held = draftBehindClash().w;
  held.ledger.decisions.push({ task: 'T1', held: true, notes: [] });
  const { w, first } = updatedAtFront();
  mend(w, conflicts(w, first));
  drafted(w, 'T3').verified().published();
  for (const one of [held, w]) expect(planned(one).does).toContain('review T3');
});

test('those behind are told why they wait, and go past at queue_timeout', () => {
  const { w, first } = updatedAtFront();
  first.verified({ pass: false }).job(nextFix(w).work);
  const { detail, until } = planned(w).waits.find(({ task }) => task === 'T2');
  expect(detail).toBe('queued behind T1, which keeps its place after a clash with main');
  expect(until).toBeLessThanOrEqual(NOW + 3 * HOUR + 1);
  w.now = until;
  expect(planned(w).does).toEqual(['merge T2']);
});

test.each([
  ['it is held', (w) => w.ledger.decisions.push({ task: 'T1', held: true, notes: [] })],
  ['it has no round left', (w) => (w.config.limits.clash_rounds = 0)],
  [
    'its fixer rests',
    (w) =>
      w.ledger.troubles.push({ action: 'job', subject: 'harness:drafter', until: NOW + HOUR, at: NOW, detail: '' }),
  ],
])('it gives up its place when %s', (_why, alter) => {
  const { w, first } = updatedAtFront();
  first.verified({ pass: false });
  alter(w);
  expect(planned(w).does).toContain('merge T2');
});

test('clashes have rounds of their own', () => {
  const w = world([], { limits: { fix_rounds: 1, clash_rounds: 3 } });
  const change = drafted(w).fixed().verified().reviewed().published();
  mend(w, change.updated().verified({ pass: false })).verified();
  mend(w, conflicts(w, change));
  // What a rebaser has joined may still fail the checks.
  mend(w, change.verified({ pass: false })).verified();
  moveBase(w);
  conflicts(w, change);
  expect(planned(w).actionItems).toMatchObject([
    { message: expect.stringMatching(/conflict in a.*clash_rounds is 3/) },
  ]);
});

test('a failure that the base did not cause is no clash', () => {
  const neverPassed = world();
  drafted(neverPassed).updated().verified({ pass: false });
  const pushed = world();
  mergeable(pushed).updated({ foreign: true }).verified({ pass: false });
  const badlyMended = world();
  mend(badlyMended, mergeable(badlyMended).updated().verified({ pass: false })).verified({ pass: false });
  const pushConflicts = world();
  conflicts(pushConflicts, mergeable(pushConflicts), true).facts.remote = sha('tip');
  for (const w of [neverPassed, pushed, badlyMended, pushConflicts])
    expect(nextFix(w).work).toMatchObject({ kind: 'fix', failure: { clash: undefined } });
});

test('fix_rounds: 0 sends no fixer for a clash either', () => {
  const w = world([], { limits: { fix_rounds: 0 } });
  conflicts(w, mergeable(w));
  expect(planned(w)).toMatchObject({ does: [], reasons: { T1: 'fix-rounds' } });
});
