import { expect, test } from 'vitest';
import { fixRounds } from '../../../src/engine/change/failures/blockers.ts';
import { jobSpec } from '../../../src/engine/dispatch/job-spec.ts';
import { drafted, mergeable, moveBase, planned, sha, TIP, world } from '../../support/world.ts';
import { say } from './support.ts';

const nextJob = (w) => planned(w).actions.find((action) => action.kind === 'start').job;
const text = 'Add a --quiet flag';

test.for([
  ['its merge', (w) => mergeable(w)],
  ['an approval', (w) => drafted(w).verified({ files: ['LICENSE'] })],
  ['an answer', (w) => drafted(w).job({ kind: 'implement' }, { kind: 'blocked', reason: 'Which?' })],
  ['a fix round', (w) => drafted(w).fixed().fixed().fixed().verified({ pass: false })],
  ['a release', (w) => mergeable(w) && say(w, 'stop')],
] as const)('a change that waits for %s goes back to a fixer with the text', ([, arrange]) => {
  const w = world();
  arrange(w);
  expect(say(w, 'revise', { text }).next).toBeUndefined();
  expect(planned(w).does).toEqual(['fix T1']);
  expect(nextJob(w).work.failure.summary).toContain(text);
});

test('a revision costs no round, is told to the reviewer, and then merges', () => {
  const w = world();
  const one = mergeable(w);
  say(w, 'revise', { text });
  one.job(nextJob(w).work, { kind: 'done', head: (one.facts.head = sha('revised')), base: TIP, summary: '' });
  one.verified();
  const review = nextJob(w);
  expect(jobSpec(w, planned(w).ledger, review).assignment.briefing.requests).toEqual([`The owner asks: ${text}`]);
  expect(fixRounds(one.change)).toBe(0);
  one.reviewed().published();
  expect(planned(w).does).toEqual(['merge T1']);
});

test('a fixer that changes nothing leaves the last word to the owner', () => {
  const w = world();
  const one = mergeable(w);
  say(w, 'revise', { text });
  one.job(nextJob(w).work, { kind: 'unchanged', summary: 'It has one already.' });
  expect(planned(w)).toMatchObject({
    does: [],
    actionItems: [{ message: expect.stringContaining('has one already') }],
  });
  say(w, 'approve');
  expect(planned(w).does).toEqual(['merge T1']);
});

test('a note on written work says that nobody will act on it, and with --now a fixer does', () => {
  const w = world();
  mergeable(w);
  expect(say(w, 'note', { note: text }).message).toMatch(/no agent will act.*orchestrator revise T1/);
  say(w, 'note', { note: text, now: true });
  expect(planned(w).does).toEqual(['fix T1']);
});

test("an approval names its commit, which holds across our own update and not across somebody's push", () => {
  const w = world([], { merge: { auto: false } });
  const one = mergeable(w);
  const seen = one.facts.head;
  moveBase(w);
  one.updated();
  expect(say(w, 'approve', { sha: seen }).message).toContain('approved');
  Object.assign(one.facts, { remote: sha('theirs'), remoteAhead: true });
  expect(() => say(w, 'approve', { sha: seen })).toThrow('Somebody has pushed');
});

test('an agent whose task is reworded is ended, and one whose task is not goes on', () => {
  const w = world(['T1']);
  w.ledger = planned(w).ledger;
  w.jobs.set(w.ledger.changes[0].jobs[0].id, { state: 'running' });
  expect(planned(w).actions).toEqual([]);
  w.roadmap.tasks[0].fingerprint = 'new words';
  expect(planned(w)).toMatchObject({ actions: [{ kind: 'end-job' }], events: [{ kind: 'reworded' }] });
});

test('closing an issue stops its agent, and nothing counts as shipped', () => {
  const w = world();
  const one = drafted(w);
  Object.assign(one.change, { tracker: 'issues', jobs: [] });
  Object.assign(one.facts, { landed: true });
  one.job({ kind: 'implement' }).task.status = 'done';
  expect(planned(w).actions).toMatchObject([{ kind: 'end-job' }]);
  one.change.jobs[0].result = { outcome: { kind: 'cancelled' }, ended_at: w.now, runs: [] };
  expect(planned(w).ledger.finished).toMatchObject([{ end: 'dropped' }]);
});
