// The Gitea that the real tests run is too old for these routes, so its answers are scripted here.
import { expect, test } from 'vitest';
import { rerun, rerunnableChecks } from '../../src/forge/gitea/actions.ts';
import { GITEA } from '../../src/forge/gitea/descriptor.ts';
import { findAddress } from '../../src/forge/hosted/address.ts';
import { createApi } from '../../src/forge/hosted/api.ts';
import { fakeServer } from './support/fake-server.ts';

const SHA = 'a'.repeat(40);
const status = (id: number, name: string, state: string) => ({
  id,
  context: `CI / ${name} (pull_request)`,
  status: state,
  description: '',
  target_url: `/o/r/actions/runs/7/jobs/${id + 40}`,
});

async function giteaThat(answers: Record<string, unknown> = {}) {
  const routes: Record<string, unknown> = {
    'GET /version': { version: '1.26.0' },
    [`GET /commits/${SHA}/statuses`]: [status(1, 'deploy', 'success'), status(2, 'test', 'failure')],
    'GET /actions/runs/7': { head_sha: SHA, status: 'completed' },
    'POST /actions/runs/7/rerun-failed-jobs': {},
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
      return Response.json(body ?? {}, { status: body ? 200 : 404, headers: { 'x-total-count': '2' } });
    },
  });
  const api = createApi(findAddress(GITEA, {}, { name: 'origin', url }), { value: 'made-up', source: 'GITEA_TOKEN' });
  return {
    checks: async () => (await rerunnableChecks(api, SHA)).map(({ state, attempt }) => [state, attempt]),
    rerun: (attempt: string) => rerun(api, SHA, attempt),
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
  [{ 'GET /version': { version: '1.25.5' } }, 'fail'],
  [{ 'GET /version': { version: '11.0.1+gitea-1.22.0' } }, 'fail'],
  [{ 'GET /actions/runs/7': { head_sha: 'another', status: 'completed' } }, 'fail'],
  [{ 'GET /actions/runs/7': undefined }, 'fail'],
  [{ 'GET /actions/runs/7': { head_sha: SHA, status: 'in_progress' } }, 'pending'],
] as const)('with %j there is nothing to rerun, and the job is a %s', async ([answers, state]) => {
  expect((await (await giteaThat(answers)).checks())[1]).toEqual([state, undefined]);
});
