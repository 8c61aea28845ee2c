import { expect, test } from 'vitest';
import { claim } from '../../src/engine/dispatch/leases.ts';
import { drafted, planned, task, type TestWorld, world } from '../support/world.ts';

const harnesses = {
  drafter: { kind: 'command', command: 'draft', lineage: 'qwen' },
  second: { kind: 'command', command: 'review', lineage: 'anthropic' },
  outside: { kind: 'external', token_env: 'OUTSIDE', lineage: 'openai' },
  kin: { kind: 'external', token_env: 'KIN', lineage: 'anthropic' },
};

/** Claims, and keeps the lease in the world. Returns the task, or the reason. */
function take(w: TestWorld, alias = 'outside') {
  const claimed = claim(w, alias);
  if ('reason' in claimed) return claimed.reason;
  w.ledger = claimed.ledger;
  w.jobs.set(claimed.job.id, { state: 'running' });
  return claimed.change.task;
}

test('leases go to ready tasks, and share the cap with implementers here', () => {
  const w = world([task('T1', { dependsOn: ['T2'] }), 'T2', 'T3', 'T4'], { harnesses });
  expect(take(w)).toBe('T2');
  expect(planned(w).json.dispatch).toEqual(['T3']);
  expect([take(w), take(w)]).toEqual(['T3', 'T4: no slot is free (caps.implementers is 2)']);
  expect(planned(w).json.dispatch).toEqual([]);
});

test('a claim records one job, whatever else a tick would start', () => {
  const w = world(['T1', 'T2', 'T3'], {
    harnesses,
    roles: { implementer: 'drafter', reviewer: 'second', planner: 'second' },
  });
  drafted(w, 'T1');
  take(w);
  expect(w.ledger.changes.flatMap(({ jobs }) => jobs.filter(({ result }) => !result))).toMatchObject([
    { agents: [{ role: 'implementer', alias: 'outside', lineage: 'openai' }], lease: { until: w.now + 7_200_000 } },
  ]);
});

test.each(['paused', 'draining'] as const)('nothing is leased while %s', (mode) => {
  const w = world(['T1'], { harnesses });
  w.ledger.mode = mode;
  expect(take(w)).toContain(mode);
});

test('nothing is leased to a harness whose work no reviewer would be independent of', () => {
  expect(take(world(['T1'], { harnesses }), 'kin')).toContain('without an independent reviewer');
});

test('a task with work in a worktree here is not leased', () => {
  const w = world(['T1', 'T2'], { harnesses });
  drafted(w, 'T1').change.jobs[0].result.outcome = { kind: 'failed', reason: 'it crashed' };
  expect(take(w)).toBe('T2');
});

test('a lease ends when its harness is deleted', () => {
  const w = world(['T1'], { harnesses });
  take(w);
  expect(planned(w).json.actions).toEqual([]);
  w.config = world([]).config;
  expect(planned(w).json.actions).toEqual([{ kind: 'end-job', task: 'T1' }]);
});
