import { expect, test } from 'vitest';
import { gitlabWithMr } from '../support/gitlab-rig.ts';

test("with GitLab's default method the merge commit is what landed, and the squash under it has our message", async () => {
  const { state, base, merge } = await gitlabWithMr();
  expect(await merge()).toEqual({ state: 'merged', commit: state.tips.get('main') });
  expect(state.git('rev-parse', 'main^')).toBe(base);
  expect(state.git('log', '-1', '--format=%B', 'main^2')).toBe('T1 (!1)\n\nWhy');
});

test('a head that moves in the last instant is not merged, whichever refusal it gets', async () => {
  for (const status of [undefined, 'checking']) {
    const { faults, commit, branch, head, mr, merge } = await gitlabWithMr();
    faults.push({ on: /PUT .*merge$/, before: () => (commit(branch, head), (mr.status = status)) });
    expect(await merge()).toEqual({ state: 'moved' });
    expect(mr.state).toBe('opened');
  }
});

test('a merge request that GitLab is still preparing is not yet shown', async () => {
  const { mr, observe } = await gitlabWithMr();
  mr.status = 'preparing';
  expect((await observe()).pulls).toEqual([]);
});

test('neither a 200 nor a lost reply is believed', async () => {
  const { faults, merge } = await gitlabWithMr();
  faults.push({ on: /PUT .*merge$/, reply: { status: 200 } }, { on: /PUT .*merge$/, wire: 'drop' });
  await expect(merge()).rejects.toThrow(/!1 was accepted, but does not show yet/);
  expect((await merge()).state).toBe('merged');
});

test.for([
  ['checking', { state: 'moved' }],
  ['ci_still_running', { state: 'moved' }],
  ['need_rebase', { state: 'conflict', outdated: true }],
  ['merge_request_blocked', { state: 'refused', reason: expect.stringContaining('!1: it depends on another') }],
  ['a_rule_yet_to_come', { state: 'refused', reason: expect.stringContaining('is a_rule_yet_to_come') }],
] as const)('a merge request that is %s gives %j', async ([status, result]) => {
  const { mr, merge } = await gitlabWithMr();
  mr.status = status;
  expect(await merge()).toEqual(result);
});

test('a 401 for a merge is about the account, and the rules say so beforehand', async () => {
  const { forge, state, seen, merge } = await gitlabWithMr({ token: 'developer' });
  expect((await seen()).state).toBe('open');
  expect(await forge.rules('main')).toMatchObject({ closedToToken: true });
  expect(await merge()).toEqual({
    state: 'refused',
    reason: expect.stringContaining('not allowed to merge into main'),
  });
  state.mergers = 30;
  expect(await forge.rules('main')).toMatchObject({ closedToToken: false });
});

test('a merge that GitLab puts on its own train is queued, and can be taken off', async () => {
  const { forge, state, seen, merge } = await gitlabWithMr();
  state.settings.merge_trains_enabled = true;
  expect(await merge()).toEqual({ state: 'queued' });
  expect((await seen()).inMergeQueue).toBe(true);
  expect([await forge.dequeue!(1), await forge.dequeue!(1)]).toEqual(['removed', 'absent']);
});

test("the project's settings are the train's demands and the doctor's rules", async () => {
  const { forge, state, mr, observe } = await gitlabWithMr();
  expect((await observe()).demands).toEqual({ checks: false, upToDate: false, queue: false });
  Object.assign(state.settings, {
    merge_method: 'rebase_merge',
    only_allow_merge_if_all_discussions_are_resolved: true,
  });
  state.note(mr, 'writer', 'Here', { line: 1 });
  expect((await observe()).pulls).toMatchObject([{ awaitsHuman: true, openThreads: true }]);

  state.settings.only_allow_merge_if_pipeline_succeeds = true;
  Object.assign(state, { approvals: 2, tokenExpires: '2020-01-01' });
  expect((await observe()).demands).toEqual({ checks: true, upToDate: true, queue: false });
  const rules = { approvals: 2, pipeline: true, resolvedThreads: true, upToDate: true, closedToToken: false };
  expect(await forge.rules('main')).toMatchObject({ ...rules, tokenExpires: '2020-01-01' });
  expect(await forge.rules('orchestrator/probe')).toMatchObject({ approvals: 0, checks: [] });
});
