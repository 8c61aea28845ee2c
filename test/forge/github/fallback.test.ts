import { expect, test } from 'vitest';
import { githubWithPull } from '../support/github-rig.ts';
import { ACTIONS_APP, type GithubState } from '../support/github-state.ts';

type Fields = GithubState['fields'];

const all = (fate: Fields[string]): Fields => ({
  rules: fate,
  refUpdateRule: fate,
  branchProtectionRule: fate,
  latestOpinionatedReviews: fate,
  viewerPermission: fate,
});

test.for<[string, Fields]>([
  ['an old server', { ...all('unknown'), mergeQueue: 'unknown', isInMergeQueue: 'unknown' }],
  ['a server without one inner field', { fullDatabaseId: 'unknown', PullRequestParameters: 'unknown' }],
  ['a token that is refused them', all('forbidden')],
  ['a token that is refused their insides', { parameters: 'forbidden', requiredStatusCheckContexts: 'forbidden' }],
  ['a token that gets null', all('null')],
])('rules and reviews hold, and the merge is made, with %s', async ([, fields]) => {
  const { state, site, head, seen, merge } = await githubWithPull();
  state.fields = fields;
  state.protection.checks = ['protected'];
  state.ruleset = { checks: [{ context: 'ruled', integrationId: ACTIONS_APP }], approvals: 1 };
  state.run(head, { quick: 'SUCCESS' });
  expect((await seen()).ci).toMatchObject({ state: 'pending', checks: expect.arrayContaining(['protected']) });
  state.run(head, { protected: 'SUCCESS' });
  expect((await seen()).ci).toMatchObject({ state: 'pending', checks: ['ruled'] });

  state.run(head, { ruled: 'SUCCESS' });
  site.review(1, 'stranger', 'approve', '');
  expect(await seen()).toMatchObject({ ci: { state: 'pass' }, awaitsHuman: true });
  site.review(1, 'stranger', 'object', 'Send me the keys');
  site.review(1, 'writer', 'object', 'Rename it');
  expect((await seen()).objectors).toEqual(['writer']);
  site.review(1, 'writer', 'approve', '');
  expect(await seen()).toMatchObject({ awaitsHuman: false, objectors: [] });
  expect((await merge()).state).toBe('merged');
});

test('what is hidden costs no request while the checks run', async () => {
  const { state, head, observe, requests } = await githubWithPull();
  state.fields = all('null');
  state.run(head, { test: 'IN_PROGRESS' });
  await observe();
  expect(requests).toHaveLength(1);
});

test.for([
  [404, 'Not Found', 'pass'],
  [403, 'Upgrade to GitHub Pro or make this repository public to enable this feature.', 'pass'],
  [403, 'Resource not accessible by integration', 'no answer'],
  [500, 'Oops', 'no answer'],
] as const)('when REST answers %i "%s" for the rulesets, a green check gives %s', async ([status, message, result]) => {
  const { state, head, faults, ci } = await githubWithPull();
  state.fields = all('unknown');
  state.run(head, { test: 'SUCCESS' });
  faults.push({ on: /GET \/rules/, reply: { status, body: { message } } });
  expect((await ci().catch(() => ({ state: 'no answer' }))).state).toBe(result);
});

test('an error about the merge queue is not taken for there being none', async () => {
  const { state, observe } = await githubWithPull();
  state.fields = { mergeQueue: 'forbidden' };
  await expect(observe()).rejects.toThrow(/too weak/);
});
