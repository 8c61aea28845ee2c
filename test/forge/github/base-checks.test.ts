import { expect, test } from 'vitest';
import { githubWithPull } from '../support/github-rig.ts';

/** No check is required, and the last pull request was merged after `test` and `lint`, with `deploy` skipped. */
async function freePlan() {
  const rig = await githubWithPull();
  const { state, head, pull, base } = rig;
  state.settings.freePlan = true;
  state.run(head, { test: 'SUCCESS', lint: 'SUCCESS', deploy: 'SKIPPED' });
  state.end(pull, 'MERGED');
  return {
    ...rig,
    push: (jobs: Record<string, string>, workflow = 'CI') => state.run(base, jobs, { event: 'push', workflow }),
    baseCi: async () => (await rig.observe([])).base.ci,
  };
}

test.for<[string, Record<string, string>, string, string[], boolean]>([
  ['a cancelled deployment', { test: 'SUCCESS', deploy: 'CANCELLED' }, 'pass', [], false],
  ['a cancelled test', { test: 'CANCELLED', lint: 'SUCCESS' }, 'silent', [], false],
  ['a failed deployment', { test: 'SUCCESS', deploy: 'FAILURE' }, 'pass', ['deploy'], false],
  ['a failed test', { test: 'FAILURE', deploy: 'SKIPPED' }, 'fail', [], true],
  ['a failed test that ended another', { test: 'FAILURE', lint: 'CANCELLED' }, 'fail', [], true],
  ['a failed test beside a failed deployment', { test: 'FAILURE', deploy: 'FAILURE' }, 'fail', ['deploy'], false],
  ['a failed test beside a cancelled deployment', { test: 'FAILURE', deploy: 'CANCELLED' }, 'fail', [], false],
])('%s on the base', async ([, jobs, state, advisory, reruns]) => {
  const { push, baseCi } = await freePlan();
  push(jobs);
  const ci = await baseCi();
  expect({ ...ci, reruns: ci.attempt !== undefined }).toMatchObject({ state, advisory, reruns });
});

test("a job of another workflow is no test, though it has a test's name or a fork has run it", async () => {
  const { state, base, commit, forge, push, baseCi } = await freePlan();
  const theirs = commit('theirs', base);
  state.open({ branch: 'theirs', title: 'Theirs', fork: true });
  state.run(theirs, { test: 'SUCCESS' }, { workflow: 'Release' });
  const release = push({ test: 'FAILURE' }, 'Release');
  expect((await baseCi()).state).toBe('silent');

  const tests = push({ lint: 'FAILURE' });
  await forge.rerun(base, (await baseCi()).attempt!);
  expect([tests.attempt, release.attempt]).toEqual([2, 1]);
});

test('a deployment that awaits approval does not keep a failed pull request waiting', async () => {
  const { state, pull, head, push, observe } = await freePlan();
  pull.state = 'OPEN';
  state.run(head, { test: 'FAILURE' });
  push({ test: 'SUCCESS', deploy: 'WAITING' });
  expect((await observe()).base.ci.state).toBe('pass');
});

test('a run that is over a month old is refused, and the token is not blamed', async () => {
  const { base, forge, push, baseCi } = await freePlan();
  push({ test: 'FAILURE' }).old = true;
  expect(await forge.rerun(base, (await baseCi()).attempt!)).toBe('refused');
});

test.for([
  ['is run again for a failed pull request', { audit: 'SUCCESS' }, 2],
  ['is left alone if it also deploys', { audit: 'SUCCESS', deploy: 'SUCCESS' }, 1],
] as const)('a workflow that has passed on the base %s', async ([, jobs, attempts]) => {
  const { state, pull, head, base, forge, push, observe } = await freePlan();
  pull.state = 'OPEN';
  state.run(head, { audit: 'FAILURE' });
  const run = push(jobs);
  const { onBase } = (await observe()).pulls[0].ci;
  if (onBase) await forge.rerun(base, onBase.attempt);
  expect(run.attempt).toBe(attempts);
});
