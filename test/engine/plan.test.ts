import { expect, test } from 'vitest';
import { plan } from '../../src/engine/plan.ts';
import { resumed } from '../../src/engine/owner/verbs/mode.ts';
import { outlook } from '../../src/engine/explain/outlook.ts';
import { drafted, mergeable, NOW, planned, sha, task, world } from '../support/world.ts';

test('a change goes through verify, publish and review to its merge', () => {
  const w = world();
  const change = drafted(w);
  expect(planned(w).does).toEqual(['verify T1']);
  change.verified();
  expect(planned(w).does).toEqual(['publish T1']);
  change.published();
  expect(planned(w).json.reviews).toEqual([1]);
  change.reviewed();
  expect(planned(w).json.merges).toEqual([1]);
});

test('planning leaves the world as it was, and gives the same plan twice', () => {
  const w = world(['T2', 'T3', 'T4']);
  mergeable(w);
  const before = structuredClone(w);
  expect(plan(w)).toEqual(plan(w));
  expect(w).toEqual(before);
});

test('the intent of each action is in the ledger', () => {
  const w = world(['T2']);
  const { facts } = mergeable(w);
  const [merging, starting] = planned(w).ledger.changes;
  expect(merging.merging).toBe(facts.head);
  expect(starting.jobs.map((job) => job.work.kind)).toEqual(['implement']);
});

test('every open task that has no action has a reason', () => {
  const w = world([
    'A',
    'B',
    'C',
    task('D', { dependsOn: ['A'] }),
    task('E', { problem: 'a cycle' }),
    task('F', { status: 'done' }),
  ]);
  const result = planned(w);
  expect(result.does).toEqual(['dispatch A', 'dispatch B']);
  expect(result.reasons).toEqual({ C: 'cap', D: 'dependency', E: 'roadmap-problem' });
  expect(result.states).toEqual({ A: 'ready', B: 'ready', C: 'ready', D: 'waiting', E: 'blocked', F: 'done' });
});

test('when the forge cannot be read, nothing is decided and the owner is told', () => {
  const w = world(['T2']);
  mergeable(w);
  const result = planned({ ...w, forge: { unknown: 'HTTP 502', needsOwner: false } });
  expect(result.actions).toEqual([]);
  expect(result.actionItems).toMatchObject([{ message: expect.stringContaining('HTTP 502') }]);
  expect(outlook(result).kind).toBe('later');
});

test('a pause starts and merges nothing, and a drain finishes only what is open', () => {
  const w = world(['T2']);
  mergeable(w);
  expect(planned({ ...w, ledger: { ...w.ledger, mode: 'paused' } })).toMatchObject({
    does: [],
    reasons: { T1: 'paused', T2: 'paused' },
  });
  expect(planned({ ...w, ledger: { ...w.ledger, mode: 'draining' } })).toMatchObject({
    does: ['merge T1'],
    reasons: { T2: 'draining' },
  });
});

test('contamination halts everything until resume', () => {
  const w = world(['T2']);
  const { change, facts } = drafted(w);
  const [job] = change.jobs;
  w.jobs.set(job.id, { state: 'finished', result: { ...job.result, contamination: 'moved your main branch' } });
  job.result = undefined;
  const halted = planned(w);
  expect(halted.does).toEqual([]);
  expect(halted.actionItems[0]).toMatchObject({
    message: expect.stringContaining('CONTAMINATION'),
    command: 'orchestrator resume',
  });
  expect(planned({ ...w, ledger: resumed(halted.ledger) }).json.actions).toContainEqual({
    kind: 'verify',
    task: 'T1',
    sha: facts.head,
  });
});

test.each([
  ['unstarted', 'start'],
  ['abandoned', 'end-job'],
])('a job that is %s keeps its slot and gets the action %s', (state, action) => {
  const w = world(['T2'], { caps: { implementers: 1 } });
  const { change } = drafted(w);
  change.jobs[0].result = undefined;
  w.jobs.set(change.jobs[0].id, { state });
  const result = planned(w);
  expect(result.actions).toMatchObject([{ kind: action, job: { id: change.jobs[0].id } }]);
  expect(result.reasons.T2).toBe('cap');
});

test('a merge whose reply was lost is found, and neither merged nor dispatched again', () => {
  const w = world();
  const change = mergeable(w);
  change.change.merging = change.facts.head;
  change.task.status = 'done';
  Object.assign(change.pull, { state: 'merged', mergeCommit: sha('squash') });
  const result = planned(w);
  expect(result.does).toEqual([]);
  expect(result.ledger.finished).toMatchObject([
    { task: 'T1', end: 'merged', at: NOW, evidence: ['1 check passed', 'signed off by second'] },
  ]);
});

test('a merge by hand is shown with the evidence that it really had', () => {
  const w = world();
  const change = drafted(w).verified().published();
  change.task.status = 'done';
  change.pull.state = 'merged';
  expect(planned(w).ledger.finished[0].evidence).toEqual(['merged by hand', '1 check passed', 'not reviewed']);
});
