import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect } from 'vitest';
import { branchRules } from '../../src/forge/gitea/branch-rules.ts';
import { GITEA } from '../../src/forge/gitea/descriptor.ts';
import { findAddress } from '../../src/forge/hosted/address.ts';
import { createApi } from '../../src/forge/hosted/api.ts';
import { git } from '../../src/git/git.ts';
import { forgeContract, look, publish, seen } from '../forge/contract.ts';
import { hostedContract } from '../forge/hosted-contract.ts';
import { emptyCheckout } from '../forge/support/clone.ts';
import { expectAllMerged, isRed, ROUGH_ROADMAP, runWithCi } from '../forge/support/hosted-project.ts';
import { hostedRig } from '../forge/support/hosted-rig.ts';
import { needing } from '../support/component.ts';
import { project } from '../support/project.ts';
import { until } from '../support/wait.ts';
import { giteaInstalled, type GiteaServer, startGitea } from './gitea-server.ts';
import { giteaRepository } from './gitea-site.ts';

const test = needing('Gitea', giteaInstalled);
let server: GiteaServer;

beforeAll(async () => {
  if (!giteaInstalled) return undefined;
  server = await startGitea();
  return server.stop;
});

async function setUp() {
  const hosted = await giteaRepository(server);
  const rig = await hostedRig(hosted);
  await until(async () => !(await hosted.as('owner', 'GET', '')).empty, 'Gitea to notice the first push');
  return { ...rig, hosted };
}

forgeContract(setUp, test);
hostedContract(setUp, test);

test('this Gitea is too old to rerun a job, so its failure comes with no attempt', async () => {
  const rig = await setUp();
  const change = await publish(rig, 'T1');
  const status = { context: 'CI / test (pull_request)', state: 'failure', target_url: '/o/r/actions/runs/1/jobs/0' };
  await rig.hosted.as('owner', 'POST', `/statuses/${change.head}`, status);
  const { ci } = await seen(rig, change);
  expect([ci.state, ci.attempt]).toEqual(['fail', undefined]);
});

test('a status on page two counts, and neither a warning nor a made-up state passes', async () => {
  const rig = await setUp();
  const change = await publish(rig, 'T1');
  const post = (context: string, state: string) =>
    rig.hosted.as('owner', 'POST', `/statuses/${change.head}`, { context, state });
  await post('first', 'failure');
  for (let i = 0; i < 50; i++) await post(`job ${i}`, 'success');
  await post('last', 'warning');
  expect((await seen(rig, change)).ci).toEqual({
    state: 'fail',
    checks: ['first', 'last'],
    advisory: [],
    appeared: expect.objectContaining({ length: 52 }),
  });
  await post('first', 'success');
  await post('last', 'splendid');
  expect((await seen(rig, change)).ci).toMatchObject({ state: 'pending', checks: ['last'] });
});

test('a pull request opened by a push to refs/for/, which needs no write access, counts as a fork', async () => {
  const rig = await setUp();
  const { root } = await emptyCheckout(rig.hosted.url);
  const asStranger = ['-c', `http.extraHeader=Authorization: token ${rig.hosted.tokens.reader}`];
  await git(root, ['pull', '--quiet', 'origin', 'main']);
  await git(root, ['commit', '--quiet', '--allow-empty', '--message', 'Theirs']);
  await git(root, [...asStranger, 'push', '--quiet', 'origin', 'HEAD:refs/for/main/orchestrator/T1']);
  expect((await look(rig)).pulls).toMatchObject([{ number: 1, fork: true }]);
});

test('the built command merges a roadmap through a red check and a conflict, with a token of the least scope', async () => {
  const hosted = await giteaRepository(server);
  const tokens = { ...hosted.tokens, owner: await server.scopedToken('write:repository') };
  const p = project({ ...ROUGH_ROADMAP, config: { forge: { kind: 'gitea' } }, env: { GITEA_TOKEN: tokens.owner } });
  // The site, the repository and the host that gets the token are all behind this.
  p.git('config', `url.${hosted.url}.insteadOf`, 'work:app');
  p.git('remote', 'set-url', 'origin', 'work:app');
  p.git('-c', `http.extraHeader=Authorization: token ${hosted.tokens.owner}`, 'push', '--quiet', 'origin', 'main');
  await hosted.site.protect({ checks: ['test', 'orchestrator/*'] });

  const ran = await runWithCi(p, async (sha) =>
    hosted.site.report(sha, 'test', (await isRed(p, sha)) ? 'failure' : 'success'),
  );
  expect(ran, ran.stdout + ran.stderr).toMatchObject({ code: 0 });
  await expectAllMerged(p, { ...hosted, tokens });
});

test('a chain of five, with its second revised, merges as five pull requests of one task each', async () => {
  const hosted = await giteaRepository(server);
  const ids = ['T1', 'T2', 'T3', 'T4', 'T5'];
  const p = project({
    roadmap: ids.map((id, at) => `- [ ] ${id}: Part ${id}${at > 0 ? ` (after: T${at})` : ''}\n`).join(''),
    config: { forge: { kind: 'gitea' }, merge: { auto: false } },
    env: { GITEA_TOKEN: hosted.tokens.owner },
    agents: { fixer: ({ write }) => write('T2.txt', 'revised\n') },
  });
  p.git('remote', 'set-url', 'origin', hosted.url);
  p.git('-c', `http.extraHeader=Authorization: token ${hosted.tokens.owner}`, 'push', '--quiet', 'origin', 'main');
  const run = () => runWithCi(p, (sha) => hosted.site.report(sha, 'test', 'success'));
  const pulls = (): Promise<Array<{ number: number; merged: boolean; base: { ref: string } }>> =>
    hosted.as('owner', 'GET', '/pulls?state=all');

  await run();
  expect([p.calls('reviewer').length, (await pulls()).length]).toEqual([5, 1]);
  await p.run('revise', 'T2', 'Say that it is revised.');
  await run();
  expect(readFileSync(join(p.worktree('T5'), 'T2.txt'), 'utf8')).toBe('revised\n');
  await p.run('approve', ...ids);
  const ran = await run();
  expect(ran, ran.stdout + ran.stderr).toMatchObject({ code: 0 });

  const all = (await pulls()).sort((a, b) => a.number - b.number);
  expect(all.map(({ merged, base }) => [merged, base.ref])).toEqual(ids.map(() => [true, 'main']));
  for (const [at, { number }] of all.entries()) {
    const own = ['ROADMAP.md', `${ids[at]}.txt`];
    const files = await hosted.as('owner', 'GET', `/pulls/${number}/files`);
    expect(files.map(({ filename }) => filename)).toEqual(own);
    expect(p.git('show', '--name-only', '--format=', `origin/main~${4 - at}`).split('\n')).toEqual(own);
  }
  expect(p.git('show', 'origin/main:T2.txt')).toBe('revised');
  // Five drafts and reviews, and one of each more for the revision.
  expect(p.calls()).toHaveLength(12);
});

test("a branch's rules are read whole by an administrator, and in part by anyone else", async () => {
  const { hosted } = await setUp();
  const rule = { enable_push: true, require_signed_commits: true, block_on_outdated_branch: true };
  await hosted.as('owner', 'POST', '/branch_protections', {
    ...rule,
    rule_name: '*',
    enable_status_check: true,
    status_check_contexts: ['test'],
    enable_merge_whitelist: true,
    merge_whitelist_usernames: ['owner'],
  });
  const rules = (user: 'owner' | 'writer', branch: string) => {
    const address = findAddress(GITEA, {}, { name: 'origin', url: hosted.url });
    return branchRules(createApi(address, { value: server.tokens[user], source: 'a test' }), branch);
  };
  const whole = { checks: ['test'], signatures: true, upToDate: true, partial: false, closedToToken: false };
  expect(await rules('owner', 'main')).toMatchObject(whole);
  expect(await rules('owner', 'orchestrator/T1')).toMatchObject({ checks: [], signatures: false });
  expect(await rules('writer', 'main')).toMatchObject({ checks: ['test'], partial: true, closedToToken: true });
});
