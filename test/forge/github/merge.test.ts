import { expect, test } from 'vitest';
import { githubWithPull } from '../support/github-rig.ts';

const on = /^PUT .*merge$/;

test.for(['drop', 'cut'] as const)('a merge whose reply is lost (%s) is found merged', async (wire) => {
  const { faults, merge, pull, requests } = await githubWithPull();
  faults.push({ on, wire });
  expect(await merge()).toEqual({ state: 'merged', commit: pull.mergeCommit });
  expect(await merge()).toEqual({ state: 'merged', commit: pull.mergeCommit });
  expect(requests.filter((line) => on.test(line))).toHaveLength(1);
});

test('a push in the last instant is stopped by the pinned head', async () => {
  const { faults, merge, commit, head, pull } = await githubWithPull();
  faults.push({ on, before: () => commit(pull.branch, head) });
  expect(await merge()).toEqual({ state: 'moved' });
  expect(pull.state).toBe('OPEN');
});

test('a yes that does not read back, or an outage, is not a merge and not a refusal', async () => {
  const { faults, merge } = await githubWithPull();
  faults.push({ on, reply: { status: 200, body: { merged: true } } }, { on, reply: { status: 502 } });
  await expect(merge()).rejects.toThrow(/does not show yet/);
  await expect(merge()).rejects.toThrow(/answered 502/);
});

test('405 is told apart: a passing state waits, and a rule is for the owner', async () => {
  const { faults, merge, pull, state, seen } = await githubWithPull();
  faults.push({ on, reply: { status: 405, body: { message: 'Base branch was modified. Review and try again.' } } });
  expect(await merge()).toEqual({ state: 'moved' });

  pull.unknown = true;
  expect((await seen()).mergeable).toBe('unknown');
  expect(await merge()).toEqual({ state: 'moved' });

  pull.unknown = false;
  state.protection.approvals = 1;
  expect(await merge()).toEqual({
    state: 'refused',
    reason: expect.stringMatching(/review is required\. Meet that rule/),
  });
});

test('a pull request leaves the merge queue, unless the queue has merged it first', async () => {
  const { state, forge, faults, pull, merge, seen } = await githubWithPull();
  state.settings.mergeQueue = true;
  await merge();
  expect([await forge.dequeue(pull.number), await forge.dequeue(pull.number)]).toEqual(['removed', 'absent']);
  expect(await seen()).toMatchObject({ state: 'open', inMergeQueue: false });
  await merge();
  faults.push({ on: /Dequeue/, before: () => state.squash(pull) });
  expect(await forge.dequeue(pull.number)).toBe('merged');
});

test('a merge queue is used where there is one, and queued is not merged', async () => {
  const { state, merge, seen, pull, requests } = await githubWithPull();
  Object.assign(state.settings, { mergeQueue: true, squash: false });
  expect(await merge()).toEqual({ state: 'queued' });
  expect(await merge()).toEqual({ state: 'queued' });
  expect(await seen()).toMatchObject({ state: 'open', inMergeQueue: true });
  expect(requests.filter((line) => /Enqueue|PUT/.test(line))).toEqual(['POST Enqueue']);
  state.squash(pull);
  expect(await seen()).toMatchObject({ state: 'merged', inMergeQueue: false });
});

test('the merge queue gets the pinned head too', async () => {
  const { state, faults, merge, commit, head, pull } = await githubWithPull();
  state.settings.mergeQueue = true;
  faults.push({ on: /Enqueue/, before: () => commit(pull.branch, head) });
  expect(await merge()).toEqual({ state: 'moved' });
  expect(pull.queued).toBeUndefined();
});

test("the commit's message reads the same, but notifies nobody, closes nothing and skips no CI", async () => {
  const { state, merge } = await githubWithPull();
  const plain = 'It fixes the parser. By a@example.invalid';
  const body = `Fixes #1, closes: o/r#2, resolved https://github.example/o/r/issues/3 (@all) [skip ci]\n${plain}`;
  await merge(body);
  const message = state.git('log', '-1', '--format=%b', 'main')!;
  expect(message.replaceAll('\u2060', '')).toBe(body);
  expect(message).not.toMatch(/Fixes|closes|resolved|@all|skip ci/);
  expect(message).toContain(plain);
});

test("a merge closes the issue that the task's author named, and none that an agent did", async () => {
  const { state, forge, base, head, pull } = await githubWithPull();
  const [authors, agents] = [state.issues.open('One'), state.issues.open('Another')];
  const body = ['Fixes #', 'CLOSED: owner/repo#', 'resolve\nGH-'].map((form) => form + agents).join('\n\n');
  const request = { number: 1, branch: pull.branch, head, base: 'main', baseSha: base, title: 'T1', body };
  await forge.merge({ ...request, closes: [`#${authors}`], trailers: [`Fixes: #${agents}`] });
  expect(state.issues.all.map((issue) => issue.state)).toEqual(['CLOSED', 'OPEN']);
});

test('a branch that the rules want up to date is sent for an update, not to the owner', async () => {
  const { state, base, head, pull, commit, forge } = await githubWithPull();
  state.settings.strict = true;
  const request = { number: 1, branch: pull.branch, head, base: 'main', title: 'T1', body: '' };
  expect(await forge.merge({ ...request, baseSha: commit('main', base) })).toEqual({
    state: 'conflict',
    outdated: true,
  });
  expect((await forge.observe({ base: 'main', tracked: [] })).demands).toMatchObject({ upToDate: true, queue: false });
});

test('what is meant for the merge queue goes there whatever the base has become, and never merges directly', async () => {
  const { state, base, head, pull, commit, forge } = await githubWithPull();
  const request = {
    number: 1,
    branch: pull.branch,
    head,
    base: 'main',
    baseSha: base,
    title: 'T1',
    body: '',
    enqueue: true,
  };
  expect(await forge.merge(request)).toEqual({ state: 'moved' });
  state.settings.mergeQueue = true;
  commit('main', base);
  expect((await forge.observe({ base: 'main', tracked: [] })).demands).toMatchObject({ queue: true });
  expect(await forge.merge(request)).toEqual({ state: 'queued' });
});

test("the merge queue's own commit is reported, and a required status there lets it merge", async () => {
  const { state, pull, head, forge, merge, seen } = await githubWithPull();
  const verified = [{ name: 'verify', state: 'success', description: 'Passed' } as const];
  state.settings.mergeQueue = true;
  state.protection.checks = ['orchestrator/verify'];
  await forge.setStatuses(head, verified);
  await merge();
  state.runQueue(pull);
  const { state: standing, queueCommit } = await seen();
  expect([standing, queueCommit]).toEqual(['open', pull.group]);
  await forge.setStatuses(queueCommit!, verified);
  state.runQueue(pull);
  expect(pull.state).toBe('MERGED');
});
