import { expect, test } from 'vitest';
import { ForgeError } from '../../../src/model/forge.ts';
import { HOUR, MINUTE } from '../../../src/model/time.ts';
import type { Fault } from '../support/fake-server.ts';
import { githubWithPull } from '../support/github-rig.ts';

async function withPulls(count: number) {
  const rig = await githubWithPull();
  for (let i = 2; i <= count; i++) rig.state.open({ branch: `orchestrator/T${i}`, title: 'More', fixedHead: rig.head });
  return rig;
}

test.for([
  [1, 1],
  [10, 1],
  [50, 1],
  [200, 4],
] as const)(
  '%i open pull requests, their checks, the rules and the base take %i requests',
  async ([count, expected]) => {
    const { state, base, head, observe, requests } = await withPulls(count);
    state.protection.checks = ['test'];
    state.run(head, { test: 'SUCCESS' });
    state.run(base, { test: 'SUCCESS' }, { event: 'push' });

    const snapshot = await observe(state.pulls.map(({ number, branch }) => ({ number, branch, since: base })));
    expect(snapshot.pulls.filter((pull) => pull.ci.state === 'pass')).toHaveLength(count);
    expect(snapshot.base.ci.state).toBe('pass');
    expect(requests).toHaveLength(expected);
  },
);

test("someone else's pull request is not asked for its checks, and so is never green", async () => {
  const { state, head, site, observe, requests } = await githubWithPull();
  state.run(head, Object.fromEntries(Array.from({ length: 101 }, (_, i) => [i, 'SUCCESS'])));
  site.review(1, 'writer', 'object', 'No');
  expect((await observe([])).pulls[0]?.ci.state).toBe('pending');
  expect(requests).toHaveLength(1);
  expect(state.checksRead).toEqual([]);
});

test('among many pull requests, only the checks of ours are read, and a number that is not there is no fault', async () => {
  const { state, base, observe, requests } = await withPulls(30);
  await observe([7, 99].map((number) => ({ number, branch: `orchestrator/T${number}`, since: base })));
  expect([state.checksRead, requests]).toEqual([[7], ['POST OpenPulls', 'POST OnePull']]);
});

test('the base is read after a pull request that has left the list', async () => {
  const { state, pull, faults, observe } = await githubWithPull();
  state.end(pull, 'CLOSED');
  faults.push({ on: /OnePull/, before: () => state.squash(pull) });
  expect((await observe()).base.sha).toBe(pull.mergeCommit);
});

test('a query that GitHub cuts off is asked again with half the page', async () => {
  const { faults, observe, requests } = await withPulls(30);
  faults.push({ on: /OpenPulls/, reply: { status: 502 } });
  expect((await observe()).pulls).toHaveLength(30);
  expect(requests).toHaveLength(3);
});

test('the size that worked is reported, and the next read starts with it', async () => {
  const { faults, forge, requests } = await withPulls(30);
  faults.push({ on: /OpenPulls/, times: 2, reply: { status: 504 } });
  const { pageSize } = await forge.observe({ base: 'main', tracked: [] });
  requests.length = 0;
  const next = await forge.observe({ base: 'main', tracked: [], pageSize });
  expect([pageSize, next.pageSize, next.pulls.length, requests.length]).toEqual([12, undefined, 30, 3]);
});

const partial = { data: { repository: null }, errors: [{ message: 'Something went wrong' }] };

test.for<[string, Partial<Fault>, RegExp]>([
  ['a body that is cut off', { wire: 'cut' }, /cut off/],
  ['a dropped connection', { wire: 'drop' }, /cannot be reached/],
  ['a server error', { reply: { status: 503, body: '<html>' } }, /answered 503\. The next tick/],
  ['a gateway error that lasts', { reply: { status: 504 }, times: 99 }, /answered 504/],
  ['an error with status 200', { reply: { status: 200, body: partial } }, /Something went wrong/],
  ['a reply of another shape', { reply: { status: 200, body: { data: { repository: {} } } } }, /check forge\.kind/],
])('%s on page two gives no answer at all', async ([, fault, message]) => {
  const { faults, observe } = await withPulls(51);
  faults.push({ on: /OpenPulls/, skip: 1, ...fault });
  const error = await observe().catch((thrown: unknown) => thrown);
  expect(error).toBeInstanceOf(ForgeError);
  expect(error).toMatchObject({ message: expect.stringMatching(message), needsOwner: false, retryAt: undefined });
});

test('a request that is never answered ends at its deadline', async () => {
  const { faults, observe } = await githubWithPull({ deadline: 100 });
  faults.push({ on: /./, wire: 'hang' });
  await expect(observe()).rejects.toThrow(/no answer in time/);
});

const spent = (wait: number) => ({
  'x-ratelimit-remaining': '0',
  'x-ratelimit-reset': String(Math.round((Date.now() + wait) / 1000)),
});
const limited = { errors: [{ type: 'RATE_LIMITED', message: 'API rate limit exceeded' }] };

test.for<[string, () => Fault['reply'], number]>([
  ['403 with a reset', () => ({ status: 403, headers: spent(20 * MINUTE) }), 20 * MINUTE],
  ['200 with a reset', () => ({ status: 200, body: limited, headers: spent(20 * MINUTE) }), 20 * MINUTE],
  ['retry-after', () => ({ status: 429, headers: { ...spent(HOUR), 'retry-after': '300' } }), 5 * MINUTE],
  ['no time', () => ({ status: 403, body: { message: 'You have exceeded a secondary rate limit' } }), MINUTE],
  ['a reset in the past', () => ({ status: 403, headers: spent(-HOUR) }), MINUTE],
  ['a reset days away', () => ({ status: 403, headers: spent(99 * HOUR) }), HOUR],
])('after a rate limit with %s, nothing is asked until its time', async ([, reply, wait]) => {
  const { faults, observe, merge, requests } = await githubWithPull();
  faults.push({ on: /./, reply: reply() });
  const error = await observe().catch((thrown) => thrown);
  expect(error.needsOwner).toBe(false);
  expect((error.retryAt - Date.now()) / MINUTE).toBeCloseTo(wait / MINUTE, 0);
  await expect(merge()).rejects.toMatchObject({ retryAt: error.retryAt });
  expect(requests).toHaveLength(1);
});

test.for([
  ['fineGrained', /Fine-grained tokens cannot read checks.*classic token with the repo scope/],
  ['wrongScopes', /too weak.*classic token with the repo scope/],
] as const)('a %s token is named as the fault', async ([token, message]) => {
  const { state, head, observe } = await githubWithPull({ token });
  state.run(head, { test: 'FAILURE' });
  await expect(observe()).rejects.toMatchObject({ needsOwner: true, message: expect.stringMatching(message) });
});

test("a token whose list of scopes is blank, as an App's is, is tried", async () => {
  const { observe } = await githubWithPull({ token: 'noScopes' });
  expect((await observe()).pulls).toHaveLength(1);
});

test('an archived repository is named as the fault', async () => {
  const { state, observe } = await githubWithPull();
  state.settings.archived = true;
  await expect(observe()).rejects.toThrow(/is archived/);
});

test('a token that the server repeats is not in the error', async () => {
  const { faults, tokens, observe } = await githubWithPull();
  faults.push({ on: /./, reply: { status: 400, body: { message: `Bad header: token ${tokens.owner}` } } });
  await expect(observe()).rejects.toThrow(/answered 400: Bad header: token \*\*\*\.$/);
});
