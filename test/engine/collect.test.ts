import { expect, test } from 'vitest';
import { drafted, NOW, planned, sha, world } from '../support/world.ts';

function leftover(end, facts) {
  const w = world();
  const [branch, head] = ['orchestrator/T1', sha('merged')];
  w.ledger.finished.push({
    task: 'T1',
    title: '',
    end,
    at: NOW - 1e12,
    head,
    evidence: [],
    runs: [],
    leftover: { branch, worktree: '/w/T1' },
  });
  w.git.branches.set(branch, {
    head,
    worktree: 'clean',
    remoteAhead: false,
    containsTip: false,
    rewound: false,
    ...facts,
  });
  return planned(w);
}

test('a clean worktree at the merged head is collected', () => {
  expect(leftover('merged', {})).toMatchObject({ does: ['collect T1'], actionItems: [] });
});

test.each([
  ['merged', { worktree: 'dirty' }],
  ['merged', { worktree: 'unknown' }],
  ['merged', { head: sha('later') }],
  ['dropped', {}],
])('a %s change with %j is kept, however old, with one action item', (end, facts) => {
  expect(leftover(end, facts)).toMatchObject({ does: [], actionItems: [{ task: 'T1' }] });
});

test('the action item goes once the owner has removed it', () => {
  const result = leftover('dropped', { head: undefined, worktree: 'missing' });
  expect(result.actionItems).toEqual([]);
  expect(result.ledger.finished[0].leftover).toBeUndefined();
});

test('a change that is merged by hand keeps its worktree until its fixer has ended', () => {
  const w = world();
  const change = drafted(w).verified().published();
  change.job({ kind: 'fix', sha: change.facts.head, cause: 'ci', failure: { summary: '' } });
  change.pull.state = 'merged';
  change.task.status = 'done';
  expect(planned(w)).toMatchObject({ does: [], ledger: { finished: [], changes: [{ task: 'T1' }] } });
});

test("a finished task's line keeps what its agents were denied, for the standup", () => {
  const w = world();
  const change = drafted(w).verified().published();
  const { result } = change.change.jobs[0];
  result.runs = [['WebFetch'], ['WebFetch', 'WebSearch'], undefined].map((denied) => ({ ...result.runs[0], denied }));
  change.pull.state = 'merged';
  change.task.status = 'done';
  expect(planned(w).ledger.finished[0].runs).toMatchObject([{ denied: ['WebFetch', 'WebSearch'] }]);
});
