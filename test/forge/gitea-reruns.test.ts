// The Gitea that the real tests run is too old for these routes, so its answers are scripted here.
import { expect, test } from 'vitest';
import { rerun, rerunnableChecks } from '../../src/forge/gitea/actions.ts';
import { GITEA } from '../../src/forge/gitea/descriptor.ts';
import { observe } from '../../src/forge/gitea/observe.ts';
import { findAddress } from '../../src/forge/hosted/address.ts';
import { createApi } from '../../src/forge/hosted/api.ts';
import { fakeServer } from './support/fake-server.ts';

const [SHA, BASE] = ['a'.repeat(40), 'b'.repeat(40)];
const status = (id: number, name: string, state: string) => ({
  id,
  context: `CI / ${name} (pull_request)`,
  status: state,
  description: '',
  target_url: `/o/r/actions/runs/7/jobs/${id + 40}`,
});

const onBase = (id: number, name: string, state = 'success') => ({
  ...status(id, name, state),
  context: `CI / ${name} (push)`,
  target_url: `/o/r/actions/runs/6/jobs/${id + 40}`,
});
const cancelled = (id: number, name: string) => ({ ...status(id, name, 'failure'), description: 'Has been cancelled' });
const branch = (required: string[]) => ({
  commit: { id: BASE },
  required_approvals: 0,
  enable_status_check: required.length > 0,
  status_check_contexts: required,
});
const side = (ref: string) => ({ ref, label: ref, sha: SHA, repo: { id: 1 } });
const PULL = { number: 1, html_url: '', title: 'T1', body: '', state: 'open', head: side('T1'), base: side('main') };

async function giteaThat(answers: Record<string, unknown> = {}) {
  const routes: Record<string, unknown> = {
    'GET /version': { version: '1.26.0' },
    [`GET /commits/${SHA}/statuses`]: [status(1, 'deploy', 'success'), status(2, 'test', 'failure')],
    'GET /actions/runs/7': { head_sha: SHA, status: 'completed' },
    'POST /actions/runs/7/rerun-failed-jobs': {},
    'GET ': {
      empty: false,
      archived: false,
      has_pull_requests: true,
      allow_squash_merge: true,
      permissions: { push: true },
    },
    'GET /pulls': [{ ...PULL, labels: [], mergeable: true, merged: false, merge_commit_sha: null }],
    'GET /pulls/1/reviews': [],
    'GET /branches/main': branch([]),
    [`GET /commits/${BASE}/statuses`]: [onBase(11, 'test')],
    'GET /actions/runs/6': { head_sha: BASE, status: 'completed' },
    'POST /actions/runs/6/rerun': {},
    ...answers,
  };
  const lineOf = (method: string, url: string) => `${method} ${url.replace(/^\/api\/v1(\/repos\/o\/r)?|\?.*/g, '')}`;
  const { url, requests } = await fakeServer({
    bare: '',
    gitPath: '/o/r.git',
    mayPush: () => false,
    onPush() {},
    lineOf,
    answer(path, { method }) {
      const body = routes[lineOf(method, path)];
      const headers = { 'x-total-count': String(Array.isArray(body) ? body.length : 0) };
      return Response.json(body ?? {}, { status: body ? 200 : 404, headers });
    },
  });
  const api = createApi(findAddress(GITEA, {}, { name: 'origin', url }), { value: 'made-up', source: 'GITEA_TOKEN' });
  return {
    checks: async () => (await rerunnableChecks(api, SHA)).map(({ state, attempt }) => [state, attempt]),
    async ci() {
      const tracked = [{ number: 1, branch: 'T1', since: BASE }];
      return (await observe({ api, checkout: {}, ci: 'auto' } as never, { base: 'main', tracked })).pulls[0].ci;
    },
    rerun: (attempt: string, sha = SHA) => rerun(api, sha, attempt),
    requests,
    posts: () => requests.filter((line) => line.startsWith('POST')),
  };
}

test('a failed job of a run that has ended is rerun, but not for an attempt that is past', async () => {
  const gitea = await giteaThat();
  expect(await gitea.checks()).toEqual([
    ['pass', undefined],
    ['fail', '2'],
  ]);
  await gitea.rerun('0');
  expect(await gitea.rerun('2')).toBeUndefined();
  expect(gitea.posts()).toEqual(['POST /actions/runs/7/rerun-failed-jobs']);
});

test('without the route for failed jobs the job itself is rerun, and without either that is refused', async () => {
  const without = { 'POST /actions/runs/7/rerun-failed-jobs': undefined };
  const gitea = await giteaThat({ ...without, 'POST /actions/runs/7/jobs/42/rerun': {} });
  expect(await gitea.rerun('2')).toBeUndefined();
  expect(await (await giteaThat(without)).rerun('2')).toBe('refused');
});

test.for([
  { 'GET /version': { version: '1.25.5' } },
  { 'GET /version': { version: '11.0.1+gitea-1.22.0' } },
  { 'GET /actions/runs/7': { head_sha: 'another', status: 'completed' } },
  { 'GET /actions/runs/7': undefined },
])('with %j there is nothing to rerun', async (answers) => {
  expect((await (await giteaThat(answers)).checks())[1]).toEqual(['fail', undefined]);
});

test('a failure is pending until its run has ended, and is not rerun before', async () => {
  const gitea = await giteaThat({ 'GET /actions/runs/7': { head_sha: SHA, status: 'in_progress' } });
  const ci = await gitea.ci();
  expect([ci.state, ci.attempt]).toEqual(['pending', undefined]);
  await gitea.rerun('2');
  expect(gitea.posts()).toEqual([]);
});

test("a failure names the base's run of the same job, which is rerun whole", async () => {
  const gitea = await giteaThat();
  expect((await gitea.ci()).onBase).toEqual({ attempt: '11', running: false });
  await gitea.rerun('11', BASE);
  expect(gitea.posts()).toEqual(['POST /actions/runs/6/rerun']);
  const running = await giteaThat({ [`GET /commits/${BASE}/statuses`]: [onBase(12, 'test', 'pending')] });
  expect((await running.ci()).onBase).toEqual({ attempt: '12', running: true });
});

test("the base's run is left alone if it may deploy, and is not even read while nothing fails", async () => {
  const deploys = await giteaThat({ [`GET /commits/${BASE}/statuses`]: [onBase(11, 'test'), onBase(12, 'release')] });
  expect((await deploys.ci()).onBase).toBeUndefined();
  const passes = await giteaThat({ [`GET /commits/${SHA}/statuses`]: [status(2, 'test', 'success')] });
  expect((await passes.ci()).state).toBe('pass');
  expect(passes.requests.filter((line) => line.includes('/actions/'))).toEqual([]);
});

test.for([
  [{ id: 42 }, { state: 'pending', unstarted: true, attempt: '2' }],
  [{ id: 42, runner_id: 3 }, { state: 'fail' }],
  [undefined, { state: 'fail' }],
] as const)("a job that is cancelled as %j is the forge's failure only if no runner took it", async ([job, ci]) => {
  const gitea = await giteaThat({
    [`GET /commits/${SHA}/statuses`]: [cancelled(2, 'test')],
    'GET /actions/jobs/42': job,
  });
  expect(await gitea.ci()).toMatchObject(ci);
});

test("a person's cancel of a run that has begun is no outage", async () => {
  const gitea = await giteaThat({
    [`GET /commits/${SHA}/statuses`]: [cancelled(2, 'test'), cancelled(3, 'after')],
    'GET /actions/jobs/42': { runner_id: 3 },
    'GET /actions/jobs/43': {},
  });
  expect((await gitea.ci()).state).toBe('fail');
});

test.for([
  ['a required pattern matches it', { 'GET /branches/main': branch(['CI / *']) }],
  [
    'it was cancelled on the pull request before it could be skipped',
    {
      [`GET /commits/${SHA}/statuses`]: [status(2, 'test', 'failure'), cancelled(3, 'release')],
      'GET /actions/jobs/43': {},
    },
  ],
] as const)('a deployment is not taken for a test where %s', async ([, answers]) => {
  const both = [onBase(11, 'test'), onBase(12, 'release')];
  const ci = await (await giteaThat({ [`GET /commits/${BASE}/statuses`]: both, ...answers })).ci();
  expect([ci.state, ci.onBase]).toEqual(['fail', undefined]);
});
