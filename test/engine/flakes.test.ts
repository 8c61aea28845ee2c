import { expect, test } from 'vitest';
import { jobSpec } from '../../src/engine/dispatch/job-spec.ts';
import { checksKey } from '../../src/engine/gates/evidence.ts';
import { verifyKey } from '../../src/engine/gates/verify.ts';
import { usefulLines } from '../../src/model/text/useful-lines.ts';
import { addJob, drafted, mergeable, moveBase, planned, type TestWorld, world } from '../support/world.ts';

/** Ends the job that the planner starts next. */
function ends(w: TestWorld, does: string, outcome) {
  const next = planned(w);
  expect(next.does).toEqual([does]);
  w.ledger = next.ledger;
  const { job } = next.actions.find((action) => action.kind === 'start');
  w.jobs.set(job.id, { state: 'finished', result: { outcome, ended_at: (w.now += 1000), runs: [] } });
}

function checked(w: TestWorld, results: Record<string, boolean>, source = 'check') {
  const checks = Object.entries(results).map(([command, pass]) => ({ source, command, pass, ms: 1, output: 'EPIPE' }));
  const diff = { base: w.git.tip, files: ['a.js'], deletedTests: [], skips: [], screened: [], marked: true };
  return { kind: 'checked', pass: checks.every(({ pass }) => pass), checks, diff };
}

test.each([0, 1, 3])('with check_reruns %i, a fixer is only sent once they have all failed', (check_reruns) => {
  const w = world([], { limits: { check_reruns } });
  drafted(w);
  for (let run = 0; run <= check_reruns; run++) ends(w, 'verify T1', checked(w, { test: false }));
  if (check_reruns > 0) ends(w, 'check-base', checked(w, { test: true }));
  expect(planned(w).does).toEqual(['fix T1']);
  expect(planned(w).ledger.flakes).toBeUndefined();
});

test.each([
  ['test', 2, 3],
  ['test', 1, 2],
  ['lint', 2, 2],
])('when %s has flaked %i times, a failing test is run %i times before a fixer', (check, times, runs) => {
  const w = world();
  drafted(w);
  w.ledger.flakes = Array.from({ length: times }, () => ({ check, sha: w.git.tip, at: w.now }));
  for (let run = 0; run < runs; run++) ends(w, 'verify T1', checked(w, { test: false }));
  ends(w, 'check-base', checked(w, { test: true }));
  expect(planned(w).does).toEqual(['fix T1']);
});

test('each check has its own rerun, and each flake is recorded', () => {
  const w = world();
  drafted(w);
  ends(w, 'verify T1', checked(w, { lint: false }));
  ends(w, 'verify T1', checked(w, { lint: true, test: false }));
  ends(w, 'verify T1', checked(w, { lint: true, test: true }));
  expect(planned(w)).toMatchObject({
    does: ['publish T1'],
    ledger: { flakes: ['lint', 'test'].map((check) => ({ check, task: 'T1', output: 'EPIPE' })) },
  });
});

test('a fault in the roadmap is not run again', () => {
  const w = world();
  drafted(w);
  ends(w, 'verify T1', checked(w, { inspect: false }, 'roadmap'));
  expect(planned(w).does).toEqual(['fix T1']);
});

test('the front keeps its place during a rerun', () => {
  const w = world();
  const first = mergeable(w, 'T1').updated().published();
  mergeable(w, 'T2');
  w.ledger.front = { task: 'T1', since: w.now, updates: 1 };
  const work = { kind: 'verify' as const, sha: first.facts.head, key: verifyKey(w.config, first.task) };
  first.job(work, checked(w, { test: false }) as never);
  expect(planned(w).does).toEqual(['verify T1']);
});

test('when a fixer finds nothing to change the commit is tested again, until the rounds are spent', () => {
  const w = world([], { limits: { fix_rounds: 1 } });
  drafted(w).verified({ pass: false });
  ends(w, 'fix T1', { kind: 'unchanged', summary: '' });
  ends(w, 'verify T1', checked(w, { 'npm test': false }));
  const passing = structuredClone(w);
  ends(passing, 'verify T1', checked(w, { 'npm test': true }));
  expect(planned(passing).does).toEqual(['publish T1']);

  ends(w, 'verify T1', checked(w, { 'npm test': false }));
  ends(w, 'check-base', checked(w, { 'npm test': true }));
  expect(planned(w).actionItems).toMatchObject([{ message: 'npm test failed: EPIPE (no fix round is left of 1)' }]);
});

test.each([
  [[{ kind: 'blocked', reason: 'which?' }]],
  [Array.from({ length: 2 }, () => ({ kind: 'failed', reason: 'it crashed' }))],
])('the action item names the check when its fixer ends as %j', (outcomes) => {
  const w = world([], { limits: { check_reruns: 0 } });
  drafted(w);
  ends(w, 'verify T1', checked(w, { 'npm test': false }));
  for (const outcome of outcomes) ends(w, 'fix T1', outcome);
  expect(planned(w).actionItems[0].message).toContain('npm test failed: EPIPE');
});

test('the base gets the same reruns', () => {
  const w = world([], { limits: { check_reruns: 2 } });
  moveBase(w, 'pushed', { green: false });
  for (const pass of [false, false, true]) ends(w, 'check-base', checked(w, { test: pass }));
  expect(planned(w)).toMatchObject({ does: [], base: { state: 'green' }, ledger: { flakes: [{ sha: w.git.tip }] } });
});

test.each([true, false])('when a repair finds nothing to mend, the base is tested again (passing: %s)', (pass) => {
  const w = world();
  moveBase(w, 'pushed', { green: false });
  const work = { kind: 'check-base' as const, sha: w.git.tip, key: checksKey(w.config) };
  for (let run = 0; run < 2; run++) addJob(w, w.ledger.baseJobs, work, checked(w, { test: false }) as never);
  expect(planned(w).actionItems[0].message).toContain('test failed: EPIPE');
  const [repair] = planned(w).does;
  ends(w, repair, { kind: 'failed', reason: 'it changed nothing' });
  ends(w, 'check-base', checked(w, { test: false }));
  expect(planned(w).base.state).toBe('red');
  ends(w, 'check-base', checked(w, { test: pass }));
  expect(planned(w)).toMatchObject(pass ? { does: [], actionItems: [], ledger: { changes: [] } } : { does: [repair] });
});

test.each([
  ['', ''],
  ['one\ntwo\nthree\nfour\n', 'two | three | four'],
  ['npm error Missing script: "test"', 'npm error Missing script: "test"'],
  [
    'TypeError: x is no function\n    at run (a.js:1:2)\n    at b.js:3:4\n\nNode.js v20.1.0\nnpm error code 1\n',
    'TypeError: x is no function',
  ],
  [
    'ok 1\nAssertionError: 1 is not 2\n  12 | expect(a)\n-----\nFiles 3\nStart at 12\n\u001B[2mDuration 1s\u001B[0m\n',
    'AssertionError: 1 is not 2 | Start at 12 | Duration 1s',
  ],
  [
    '--- FAIL: TestSum (0.00s)\n    sum_test.go:9: got 1, want 2\nFAIL\nFAIL\tsum\t0.002s\nFAIL\n',
    '--- FAIL: TestSum (0.00s) | sum_test.go:9: got 1, want 2 | FAIL sum 0.002s',
  ],
  [
    "failures:\n\nthread 'sum' panicked at src/lib.rs:3:5:\nassertion failed: 1 == 2\n\nfailures:\n    sum\n\ntest result: FAILED. 1 failed\n\nerror: test failed, to rerun pass `--lib`\n",
    "thread 'sum' panicked at src/lib.rs:3:5: | assertion failed: 1 == 2 | test result: FAILED. 1 failed",
  ],
])('the useful lines of %j are %j', (output, lines) => expect(usefulLines(output)).toBe(lines));

test("a sign-off from before the forge's CI flaked is asked for again, and the reviewer is told", () => {
  const w = world([], {}, { hosted: true });
  const first = mergeable(w);
  const sha = first.facts.head;
  first.change.rerun = { sha, attempt: '1', at: (w.now += 1000), checks: ['race'] };
  w.now += 1000;
  const { does, ledger, actions } = planned(w);
  expect(does).toEqual(['review T1']);
  const { job } = actions.find((action) => action.kind === 'start');
  expect(jobSpec(w, ledger, job).assignment.flaked).toMatchObject([{ command: "race (in the forge's CI)" }]);
  ends(w, 'review T1', { kind: 'reviewed', signedOff: true, reason: '', findings: '' });
  expect(planned(w).does).toEqual(['merge T1']);
});
