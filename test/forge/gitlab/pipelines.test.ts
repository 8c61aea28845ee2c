import { expect, test } from 'vitest';
import { gitlabWithMr } from '../support/gitlab-rig.ts';
import type { Jobs } from '../support/gitlab-state.ts';

const VERIFIED = [{ name: 'verify' as const, state: 'success' as const, description: 'Passed' }];

test('a pipeline that only our statuses have made green, or red, is neither', async () => {
  const { forge, state, head, ci } = await gitlabWithMr();
  await forge.setStatuses(head, VERIFIED);
  expect(state.pipelines.map((one) => [one.source, state.statusOf(one)])).toEqual([['external', 'success']]);
  expect((await ci()).state).toBe('silent');

  const pipeline = state.run(head, { test: 'success' });
  await forge.setStatuses(head, [{ name: 'review', state: 'failure', description: 'Blocked' }]);
  expect(state.statusOf(pipeline)).toBe('failed');
  expect(await ci()).toMatchObject({ state: 'pass', passed: ['test'] });
  expect(await forge.failureLog(head)).toBe('');
});

test('where pipelines must succeed, our statuses are never what lets GitLab merge', async () => {
  const { forge, state, head, mr } = await gitlabWithMr();
  state.settings.only_allow_merge_if_pipeline_succeeds = true;
  await forge.setStatuses(head, VERIFIED);
  state.run(head, {}, { dropped: { yaml_errors: 'Not valid' } });
  await forge.setStatuses(head, VERIFIED);
  state.run(head, { test: 'skipped' });
  await forge.setStatuses(head, VERIFIED);
  expect(state.detailedStatus(mr)).toBe('ci_must_pass');
  expect(state.pipelines).toHaveLength(2);
});

test("a merged-results pipeline hides no failure of the head's, and says nothing of a later head", async () => {
  const { state, head, branch, mr, commit, ci } = await gitlabWithMr();
  state.runMerged(mr, { test: 'success' });
  expect((await ci()).state).toBe('pass');
  state.run(head, { test: 'failed' });
  expect(await ci()).toMatchObject({ state: 'fail', checks: ['test'] });
  commit(branch, head);
  expect((await ci()).state).toBe('silent');
});

test('a merged-results pass counts only while its base is the tip or is in the head, and its failure always', async () => {
  const { forge, state, base, head, mr, commit, ci } = await gitlabWithMr();
  state.runMerged(mr, { test: 'success' });
  const moved = commit('main', base);
  expect((await ci()).state).toBe('pass');
  const pipeline = state.runMerged(mr, { test: 'success' });
  expect((await ci()).state).toBe('pass');
  commit('main', moved);
  expect(await ci()).toMatchObject({ state: 'silent', lapsed: true });
  state.setJobs(pipeline, { test: { status: 'failed', log: 'Expected 2' } });
  expect((await ci()).state).toBe('fail');
  expect(await forge.failureLog(head)).toContain('Expected 2');
});

test('optional jobs prove nothing and stop nothing unless they are named, and a blocking one is awaited', async () => {
  const optional = {
    lint: { status: 'failed', allow_failure: true },
    deploy: { status: 'manual', allow_failure: true },
  };
  const { state, head, ci } = await gitlabWithMr();
  const pipeline = state.run(head, optional);
  expect((await ci()).state).toBe('silent');
  state.setJobs(pipeline, { test: 'success' });
  expect(await ci()).toMatchObject({ state: 'pass', passed: ['test'] });
  state.setJobs(pipeline, { release: 'manual', novel: 'a_status_yet_to_come' });
  expect(await ci()).toMatchObject({ state: 'pending', checks: ['novel', 'release'] });

  const strict = await gitlabWithMr({ ci: ['lint'] });
  strict.state.run(strict.head, { ...optional, test: 'success' });
  expect(await strict.ci()).toMatchObject({ state: 'fail', checks: ['lint'] });
});

test("a child pipeline's jobs count, and so do a status from outside and a job on the second page", async () => {
  const { state, head, ci } = await gitlabWithMr();
  const child = state.run(head, { unit: 'running' }, { source: 'parent_pipeline' });
  const parent = state.run(head, { web: { status: 'success', child } });
  expect(await ci()).toMatchObject({ state: 'pending', checks: ['web / unit'] });
  state.setJobs(child, {
    ...Object.fromEntries(Array.from({ length: 100 }, (_, n) => [`job ${n}`, 'success'])),
    unit: 'failed',
  });
  state.setJobs(parent, { jenkins: { status: 'failed', external: true } });
  expect(await ci()).toMatchObject({ state: 'fail', checks: ['jenkins', 'web / unit'] });
});

test("on the base, a schedule's, a tag's and a hand-started pipeline do not count", async () => {
  const { state, base, head, observe } = await gitlabWithMr();
  state.run(head, { test: 'success' });
  state.run(base, { test: 'success' });
  for (const other of [{ source: 'schedule' }, { source: 'web' }, { ref: 'v1' }])
    state.run(base, { test: 'failed' }, other);
  expect((await observe()).base.ci).toEqual({ state: 'pass', checks: [], advisory: [] });
});

test('a failed job is retried once for one attempt, and an archived one is refused', async () => {
  const { forge, state, head, requests, ci } = await gitlabWithMr();
  const pipeline = state.run(head, { lint: 'success', test: 'failed' });
  const { attempt } = await ci();
  await forge.rerun(head, attempt!);
  await forge.rerun(head, attempt!);
  expect(requests.filter((line) => line.startsWith('POST'))).toEqual([`POST /jobs/${attempt}/retry`]);
  expect(await ci()).toMatchObject({ state: 'pending', checks: ['test'] });

  state.setJobs(pipeline, { test: { status: 'failed', archived: true } });
  const again = (await ci()).attempt!;
  expect(again).not.toBe(attempt);
  expect(await forge.rerun(head, again)).toBe('refused');
});

test.for(['ci_quota_exceeded', 'stuck_or_timeout_failure', 'runner_system_failure'])(
  'a job that failed with %s never ran a step',
  async (reason) => {
    const { state, head, ci } = await gitlabWithMr();
    state.run(head, { test: { status: 'failed', reason }, later: 'skipped' });
    expect(await ci()).toMatchObject({ state: 'pending', unstarted: true, checks: ['test'] });
  },
);

test.for([{}, { ref: 'refs/merge-requests/1/head', source: 'merge_request_event' }])(
  "a pipeline %j with no job is the change's failure if its settings are not valid, and else is started again",
  async (kind) => {
    const { forge, state, head, ci } = await gitlabWithMr();
    const pipeline = state.run(head, {}, kind);
    expect((await ci()).state).toBe('pending');
    pipeline.dropped = { yaml_errors: 'jobs:test has an unknown key' };
    expect(await ci()).toMatchObject({ state: 'fail', checks: ['pipeline'] });
    expect(await forge.failureLog(head)).toContain('unknown key');

    pipeline.dropped = { yaml_errors: null };
    await forge.setStatuses(head, VERIFIED);
    const dropped = await ci();
    expect(dropped).toMatchObject({ state: 'pending', unstarted: true });
    state.ci = () => ({ test: 'success' });
    await forge.rerun(head, dropped.attempt!);
    expect((await ci()).state).toBe('pass');
  },
);

test("a log is the script's output, without the runner's marks and its cleaning up", async () => {
  const { forge, state, head } = await gitlabWithMr();
  const log = [
    'section_start:1:step_script\r\u001B[0K\u001B[32;1m$ npm test\u001B[0;m',
    '2026-01-01T00:00:00.000000Z 01E Expected 2',
    'section_end:2:step_script\r\u001B[0Ksection_start:2:upload_artifacts_on_failure\r\u001B[0KUploading',
    '\u001B[31;1mERROR: Job failed: exit code 1\u001B[0;m',
  ].join('\n');
  state.run(head, { test: { status: 'failed', log } });
  expect(await forge.failureLog(head)).toMatch(
    /^test: failed, script_failure, http\S+\n\$ npm test\nExpected 2\nERROR: Job failed: exit code 1$/,
  );
});

test('our statuses never replace the pipeline that a merge request shows', async () => {
  const { forge, state, head, branch, mr, commit } = await gitlabWithMr();
  const own = state.run(head, { test: 'failed' }, { ref: 'refs/merge-requests/1/head', source: 'merge_request_event' });
  state.run(head, { lint: 'success' });
  await forge.setStatuses(head, VERIFIED);
  expect(state.headPipeline(mr)).toBe(own);
  expect(own.jobs.map(({ name }) => name)).toEqual(['test', 'orchestrator/verify']);

  const next = commit(branch, head);
  const merged = state.runMerged(mr, { test: 'failed' });
  await forge.setStatuses(next, VERIFIED);
  expect(state.headPipeline(mr)).toBe(merged);
  state.run(next, { lint: 'success' });
  await forge.setStatuses(next, VERIFIED);
  expect(state.headPipeline(mr)).toBe(merged);
});

test('later heads are to await each job that must pass, and neither an optional one nor a pipeline as such', async () => {
  const { state, head, ci } = await gitlabWithMr();
  const child = (jobs: Jobs) => state.run(head, jobs, { source: 'parent_pipeline' });
  state.run(head, {
    test: 'failed',
    lint: { status: 'success', allow_failure: true },
    web: { status: 'success', child: child({ unit: 'running' }) },
    late: { status: 'success', child: child({}) },
    docs: { status: 'success', allow_failure: true, child: child({ links: 'success' }) },
  });
  const awaited = (await ci()).appeared!.filter(({ byName }) => byName).map(({ name }) => name);
  expect(awaited).toEqual(['test', 'web', 'web / unit', 'late']);
});
