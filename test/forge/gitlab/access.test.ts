import { expect, test } from 'vitest';
import type { ForgeConfig } from '../../../src/config/forge.ts';
import { GITHUB } from '../../../src/forge/github/descriptor.ts';
import { GITLAB } from '../../../src/forge/gitlab/descriptor.ts';
import { findAddress } from '../../../src/forge/hosted/address.ts';
import { gitlabWithMr } from '../support/gitlab-rig.ts';

const FOLDER = 'https://example.com/gitlab';

test.for<[string, ForgeConfig, string]>([
  ['git@gitlab.com:a/b/app.git', {}, 'https://gitlab.com'],
  ['ssh://git@altssh.gitlab.com:443/a/b/app.git', {}, 'https://gitlab.com'],
  ['http://oauth2:secret@example.com:8080/a/b/app.git/', {}, 'http://example.com:8080'],
  ['https://example.com/a/b/app', { url: 'https://example.com/a/b/app' }, 'https://example.com'],
  [`${FOLDER}/a/b/app.git`, { url: `${FOLDER}/` }, FOLDER],
  [`${FOLDER}/a/b/app.git`, { url: `${FOLDER}/api/v4` }, FOLDER],
  [`${FOLDER}/a/b/app.git`, { repo: 'a/b/app' }, FOLDER],
  ['git@example.com:a/b/app.git', { url: FOLDER }, FOLDER],
  ['git@example.com:a/b/app.git', { url: 'https://example.com/a' }, 'https://example.com/a'],
  ['https://example.com/a/mirror/of/it.git', { repo: 'a/b/app' }, 'https://example.com'],
])('%s with %j is the project a/b/app on %s', ([url, config, root]) => {
  const address = findAddress(GITLAB, config, { name: 'origin', url });
  expect(address).toMatchObject({ api: `${root}/api/v4`, owner: 'a/b', repo: 'app' });
  expect(JSON.stringify(address)).not.toContain('secret');
});

test('only GitLab has subgroups', () => {
  const remote = { name: 'origin', url: 'https://github.com/o/r' };
  expect(() => findAddress(GITHUB, { repo: 'a/b/app' }, remote)).toThrow(/must be OWNER\/NAME on github/);
});

test.for([
  ['expired', /401: Token is expired\. The token from GITLAB_TOKEN has expired.*Replace it/],
  ['readOnly', /too weak\. Use a token with the api scope and the Developer role/],
  ['reader', /too weak\. Use a token with the api scope and the Developer role/],
] as const)('the %s token is found out at the first look', async ([token, message]) => {
  const { observe } = await gitlabWithMr({ token });
  await expect(observe()).rejects.toMatchObject({ needsOwner: true, message: expect.stringMatching(message) });
});

test('an OAuth token is enough', async () => {
  expect((await (await gitlabWithMr({ token: 'oauth' })).seen()).number).toBe(1);
});

test.for([
  [{ squash_option: 'never' }, /Allow it under Settings > Merge requests/],
  [{ merge_requests_access_level: 'disabled' }, /Merge requests are turned off/],
  [{ issues_access_level: 'disabled' }, /Issues are turned off/],
  [{ archived: true }, /is archived/],
  [{ path_with_namespace: 'other/app' }, /has moved to other\/app\. Correct the remote's URL/],
] as const)('a project with %j needs the owner', async ([settings, message]) => {
  const { state, observe } = await gitlabWithMr();
  Object.assign(state.settings, settings);
  const looking = observe({ issueLabels: ['agent'] });
  await expect(looking).rejects.toMatchObject({ needsOwner: true, message: expect.stringMatching(message) });
});

test("GitLab's lists of faults are put in words, without the token, and its rate limit is kept to", async () => {
  const { faults, tokens, requests, observe } = await gitlabWithMr();
  faults.push({ on: /GET/, reply: { status: 400, body: { message: { title: ['is blank', `is ${tokens.owner}`] } } } });
  await expect(observe()).rejects.toThrow(/answered 400: title is blank, is \*\*\*\.$/);
  faults.push({ on: /GET/, reply: { status: 429, headers: { 'retry-after': '600' } } });
  await expect(observe()).rejects.toMatchObject({ retryAt: expect.any(Number), unstated: false });
  await expect(observe()).rejects.toThrow(/rate limit/);
  expect(requests).toHaveLength(2);
});

test('a quiet look takes five requests, and five more for a tracked merge request with a pipeline', async () => {
  const { state, head, requests, observe } = await gitlabWithMr();
  state.run(head, { test: 'success' });
  await observe({ tracked: [] });
  expect(requests.splice(0)).toHaveLength(5);
  await observe();
  expect(requests).toHaveLength(10);
});
