import { expect, test } from 'vitest';
import type { Ci } from '../../../src/model/forge.ts';
import { githubWithPull } from '../support/github-rig.ts';
import { ACTIONS_APP, type FakeSuite } from '../support/github-state.ts';

type Run = [jobs: Record<string, string>, fields?: Partial<FakeSuite>];

const green: Run = [{ test: 'SUCCESS' }];
const other = { workflow: 'Other' };
const ended = (conclusion: string) => ({ ...other, status: 'COMPLETED', conclusion });
const many = (count: number) => Object.fromEntries(Array.from({ length: count }, (_, i) => [`job ${i}`, 'SUCCESS']));
const idleApps = Array.from({ length: 170 }, (): Run => [{}, { workflow: undefined, status: 'QUEUED' }]);

const cases: Array<[string, Run[], Ci['state'], string[]?]> = [
  ['one job passed', [green], 'pass'],
  ['all were skipped or neutral', [[{ a: 'SKIPPED', b: 'NEUTRAL' }]], 'silent'],
  ['one was cancelled', [green, [{ a: 'CANCELLED' }, other]], 'fail', ['a']],
  ['one timed out, and one went stale', [[{ a: 'TIMED_OUT', b: 'STALE', c: 'SUCCESS' }]], 'fail', ['a', 'b']],
  ['a job that needs another is not listed yet', [[{ lint: 'SUCCESS' }, { status: 'IN_PROGRESS' }]], 'pending', ['CI']],
  ['a workflow waits for a runner', [green, [{}, { ...other, status: 'QUEUED' }]], 'pending', ['Other']],
  ['a workflow waits for approval', [green, [{}, ended('ACTION_REQUIRED')]], 'pending', ['Other']],
  ['a workflow file is not valid', [green, [{}, ended('STARTUP_FAILURE')]], 'fail', ['Other']],
  ['a workflow passed with no job', [[{}, ended('SUCCESS')]], 'silent'],
  ['a job failed, and its workflow goes on', [[{ a: 'FAILURE', b: 'IN_PROGRESS' }]], 'pending', ['a', 'b']],
  ['a job failed, and another workflow goes on', [[{ a: 'FAILURE' }], [{ b: 'QUEUED' }, other]], 'fail', ['a']],
  ['idle Apps left their suites queued', [green, ...idleApps], 'pass'],
  ['a cancelled run was superseded', [[{ test: 'CANCELLED' }], green], 'pass'],
  ['a passing run was superseded', [green, [{ test: 'FAILURE' }]], 'fail', ['test']],
  ['a job of the same name failed in another workflow', [[{ test: 'FAILURE' }, other], green], 'fail', ['test']],
  ['the same job failed for the push', [[{ test: 'FAILURE' }, { event: 'push' }], green], 'fail', ['test']],
  ['only a scheduled run failed', [[{ nightly: 'FAILURE' }, { event: 'schedule' }], green], 'pass'],
  ['only a scheduled run passed', [[{ nightly: 'SUCCESS' }, { event: 'schedule' }]], 'silent'],
  ['250 jobs passed', [[many(250)]], 'pass'],
  ['page two is red', [[many(100)], [{ late: 'FAILURE' }, { workflow: undefined, app: 7 }]], 'fail', ['late']],
  ['a suite on page three is running', [green, ...idleApps, [{}, other]], 'pending', ['Other']],
];

test.for(cases)('%s', async ([, runs, expected, checks = []]) => {
  const { state, head, ci } = await githubWithPull();
  for (const [jobs, fields] of runs) state.run(head, jobs, fields);
  expect(await ci()).toMatchObject({ state: expected, checks });
});

test.for(['owner', 'app'] as const)(
  'the config, rulesets and protection all require checks, seen as %s',
  async (token) => {
    const { state, head, ci } = await githubWithPull({ token, ci: ['configured'] });
    state.protection.checks = ['protected'];
    state.ruleset.checks = [{ context: 'ruled', integrationId: ACTIONS_APP }];
    state.run(head, { ruled: 'SUCCESS' }, { workflow: undefined, app: 7 });
    expect(await ci()).toMatchObject({ state: 'pending', checks: ['configured', 'protected', 'ruled'] });
    state.run(head, { configured: 'SUCCESS', protected: 'SKIPPED', ruled: 'SUCCESS' });
    expect((await ci()).state).toBe('pass');
    state.statuses.push({ sha: head, context: 'ruled', state: 'ERROR' });
    expect(await ci()).toEqual({ state: 'fail', checks: ['ruled'], advisory: [] });
  },
);

test('a private repository on the free plan has no rules', async () => {
  const { state, head, ci } = await githubWithPull();
  state.settings.freePlan = true;
  state.run(head, { test: 'SUCCESS' });
  expect((await ci()).state).toBe('pass');
});

test("the old head's checks do not count while the list of commits lags", async () => {
  const { state, head, pull, commit, ci } = await githubWithPull();
  state.run(head, { test: 'SUCCESS' });
  pull.listedHead = head;
  commit(pull.branch, head);
  expect((await ci()).state).toBe('silent');
});

test('a red check still gates with ci: none', async () => {
  const { state, head, ci } = await githubWithPull({ ci: 'none' });
  state.run(head, { test: 'FAILURE' });
  expect((await ci()).state).toBe('fail');
});

test('a check that is not required gates a change unless the base fails it too', async () => {
  const { state, base, head, ci } = await githubWithPull({ ci: ['test'] });
  state.run(head, { test: 'SUCCESS', audit: 'FAILURE' });
  state.run(base, { audit: 'FAILURE' }, { event: 'schedule' });
  expect((await ci()).state).toBe('fail');
  state.run(base, { audit: 'FAILURE' }, { event: 'push' });
  expect(await ci()).toEqual({ state: 'pass', checks: [], advisory: ['audit'], passed: ['test'] });
});

test('a pass names the checks that really ran', async () => {
  const { state, head, ci } = await githubWithPull();
  state.run(head, { lint: 'SUCCESS', test: 'SKIPPED', title: 'SUCCESS' });
  expect(await ci()).toMatchObject({ state: 'pass', passed: ['lint', 'title'] });
});

test('schedules and bots do not make the base red or pending', async () => {
  const { state, base, observe } = await githubWithPull();
  state.run(base, { test: 'SUCCESS' }, { event: 'push' });
  state.run(base, { nightly: 'FAILURE' }, { event: 'schedule' });
  state.run(base, { triage: 'IN_PROGRESS' }, { event: 'issues' });
  expect((await observe()).base.ci).toEqual({ state: 'pass', checks: [], advisory: ['nightly'] });
});

test('a rerun is pending at once, can be asked for twice, and its failure is another attempt', async () => {
  const { state, head, forge, ci, requests } = await githubWithPull();
  const suite = state.run(head, { a: 'FAILURE', b: 'FAILURE', c: 'SUCCESS' });
  const first = await ci();
  expect((await ci()).attempt).toBe(first.attempt);

  await forge.rerun(head, first.attempt!);
  await forge.rerun(head, first.attempt!);
  expect(requests.filter((line) => line.includes('rerun'))).toEqual([
    `POST /actions/runs/${suite.id}/rerun-failed-jobs`,
  ]);
  expect((await ci()).state).toBe('pending');

  state.progress(suite, { a: 'SUCCESS', b: 'FAILURE' });
  const second = await ci();
  expect(second).toMatchObject({ state: 'fail', checks: ['b'], attempt: expect.any(String) });
  expect(second.attempt).not.toBe(first.attempt);
});

test('a failed deployment on the base is not run again along with a required check', async () => {
  const { state, base, forge, observe } = await githubWithPull({ ci: ['test'] });
  const tests = state.run(base, { test: 'FAILURE' }, { event: 'push' });
  const deploy = state.run(base, { deploy: 'FAILURE' }, { event: 'push', workflow: 'Deploy' });
  await forge.rerun(base, (await observe()).base.ci.attempt!);
  expect([tests.attempt, deploy.attempt]).toEqual([2, 1]);
});

test("a job's log is cut to what led to its last error, and one that has expired is named", async () => {
  const { state, head, forge } = await githubWithPull();
  const suite = state.run(head, { sibling: 'CANCELLED', test: 'FAILURE', lint: 'SUCCESS' });
  const lines = [
    ...Array.from({ length: 30_000 }, (_, i) => `installing package ${i}`),
    '\u001B[31mexpected 429, got 200\u001B[0m',
    '##[error]Process completed with exit code 1.',
    ...Array.from({ length: 500 }, () => 'Post job cleanup.'),
  ];
  suite.jobs[1]!.log = lines.map((line) => `2026-01-02T03:04:05.6789012Z ${line}`).join('\r\n');

  const log = await forge.failureLog(head);
  expect(log).toMatch(/^test: FAILURE\n/);
  expect(log).toContain('package 29999\nexpected 429, got 200\n##[error]Process completed with exit code 1.\n\n');
  expect(log).toMatch(/sibling: CANCELLED\n\(Its log could not be read\.\)$/);
  expect(log.length).toBeLessThan(6200);
});

test('approvals that only a ruleset asks for are awaited', async () => {
  const { state, site, seen } = await githubWithPull();
  state.ruleset.approvals = 1;
  expect((await seen()).awaitsHuman).toBe(true);
  site.review(1, 'writer', 'approve', '');
  expect((await seen()).awaitsHuman).toBe(false);
});

test('a failure that the base shares still gates when a required check was skipped after it', async () => {
  const { state, base, head, ci } = await githubWithPull({ ci: ['test'] });
  const jobs = { lint: 'SUCCESS', build: 'FAILURE', test: 'SKIPPED' };
  state.run(base, jobs, { event: 'push' });
  state.run(head, jobs);
  expect(await ci()).toMatchObject({ state: 'fail', checks: ['build'] });
});

test("a failure with no steps is the forge's, unless another job has really failed", async () => {
  const { state, head, ci } = await githubWithPull();
  state.jobsStart = false;
  const suite = state.run(head, { test: 'FAILURE', lint: 'FAILURE' });
  expect(await ci()).toMatchObject({ state: 'pending', unstarted: true, attempt: expect.any(String) });
  suite.jobs[0].log = 'Error: 1 test failed';
  expect(await ci()).toMatchObject({ state: 'fail' });
});

test.each([
  [{}, 'pending'],
  [{ test: 'IN_PROGRESS' }, 'pending'],
  [{ test: 'SUCCESS' }, 'pass'],
  [{ test: 'FAILURE' }, 'fail'],
  [{ test: 'CANCELLED' }, 'fail'],
  [{ test: 'SKIPPED', lint: 'SUCCESS' }, 'fail'],
])('a run that was cancelled beside a twin with %j is %s', async (twin, expected) => {
  const { state, head, ci } = await githubWithPull();
  state.run(head, { test: 'CANCELLED' }, { event: 'push' });
  state.run(head, twin);
  expect((await ci()).state).toBe(expected);
});
