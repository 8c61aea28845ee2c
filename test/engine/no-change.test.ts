import { expect, test } from 'vitest';
import { jobSpec } from '../../src/engine/dispatch/job-spec.ts';
import { evidenceInWords } from '../../src/engine/gates/table.ts';
import { drafted, mergeable, moveBase, planned, task, type TestWorld, world } from '../support/world.ts';

function nextAssignment(w: TestWorld) {
  const { ledger } = planned(w);
  return jobSpec(w, ledger, ledger.changes[0].jobs.at(-1)).assignment;
}

test.each([
  ['a bare "done"', {}, '', false],
  ['a proof that cannot be run', { proofs: [{ text: 'it feels right' }] }, '', false],
  ['a proof that can be run', { proofs: [{ text: 'it runs', command: 'run' }] }, '', true],
  ['an agent that finds it done', {}, 'done already', true],
  ['an agent that says so its own way', {}, 'See a.ts. No code changes were needed.', true],
  ['an agent that has nothing to do', {}, 'done - nothing left to do', true],
  ['an agent that only reports', {}, 'I made no changes to the tests.', false],
  ['a tracker to tell', { file: '', tracker: 'command' }, 'done already', true],
  ['neither a mark to make nor a tracker', { file: '' }, 'done already', false],
])('with %s, verify accepts an empty change: %j', (_, facts, summary, accepted) => {
  const w = world([task('T1', facts)]);
  Object.assign(drafted(w).change.jobs[0].result.outcome, { summary });
  expect(nextAssignment(w).mayBeEmpty).toBe(accepted);
});

test.each([
  ["the orchestrator's update", false, true],
  ["a person's push", true, false],
])('a change that %s has emptied', (_, foreign, accepted) => {
  const w = world();
  const change = mergeable(w);
  moveBase(w);
  change.updated({ foreign });
  expect(nextAssignment(w).mayBeEmpty).toBe(accepted);
});

test.each([
  ['docs', {}],
  ['hardware', { hardware: { command: 'measure' } }],
])('a %s task, which needs no review, gets one when it changes nothing', (kind, config) => {
  const w = world([task('T1', { [kind]: true })], config);
  drafted(w).verified({ files: [] }).published();
  expect(planned(w).does).toEqual(['review T1']);
  expect(nextAssignment(w).unchanged).toBe(true);
});

test('an empty change that is blocked goes to a fixer, and one that is signed off merges and says why', () => {
  const [doubted, agreed] = [world(), world()];
  drafted(doubted).verified({ files: [] }).published().reviewed(false);
  expect(planned(doubted).ledger.changes[0].jobs.at(-1).work).toMatchObject({ kind: 'fix', cause: 'review' });
  const { facts } = drafted(agreed).verified({ files: [] }).published().reviewed();
  const { does, ledger } = planned(agreed);
  expect(does).toEqual(['merge T1']);
  expect(evidenceInWords(ledger.changes[0], facts.head, false)[0]).toBe('already done, so no change was needed');
});

test('a sign-off of the work does not hold for a head of which an update has left nothing', () => {
  const w = world();
  const change = drafted(w).verified().published().reviewed();
  change.updated().verified({ files: [] }).published();
  expect(planned(w).does).toEqual(['review T1']);
  change.reviewed();
  expect(planned(w).does).toEqual(['merge T1']);
});
