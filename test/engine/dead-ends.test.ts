import { expect, test } from 'vitest';
import { outlook } from '../../src/engine/explain/outlook.ts';
import { plan } from '../../src/engine/plan.ts';
import type { Outcome } from '../../src/model/job.ts';
import { drafted, planned, world } from '../support/world.ts';

const unavailable: Outcome = {
  kind: 'unavailable',
  unavailable: { subject: 'harness:drafter', cause: 'limit', detail: 'out of quota' },
  edited: false,
};

/** How many times over its verify job can end in these ways before the owner is asked. */
function roundsUntilBlocked(outcomes: Outcome[]) {
  const w = world();
  const change = drafted(w);
  for (let round = 1; round <= 40; round++) {
    for (const outcome of outcomes) change.job({ kind: 'verify', sha: change.facts.head, key: '' }, outcome);
    if (planned(w).actionItems.some(({ command }) => command === 'orchestrator retry T1')) return round;
  }
  return Infinity;
}

test.each<[string, Outcome[], number]>([
  ['deaths with cancels between them', [{ kind: 'lost' }, { kind: 'cancelled' }], 8],
  ['deaths with outages between them', [{ kind: 'lost' }, unavailable], 8],
  ['cancels', [{ kind: 'cancelled' }], 25],
  ['results that never come to count', [{ kind: 'checked', pass: true, checks: [] }], 25],
  ['outages alone, which the cool-down reports', [unavailable], Infinity],
])('%s', (_, outcomes, rounds) => {
  expect(roundsUntilBlocked(outcomes)).toBe(rounds);
});

test('a process that cannot be killed keeps its slot and reaches the owner, and `run` does not wait for it', () => {
  const w = world();
  const draft = drafted(w);
  const { change } = draft;
  change.jobs.length = 0;
  draft.job({ kind: 'implement' });
  const { id } = change.jobs[0];
  expect(outlook(plan(w)).kind).toBe('busy');

  w.jobs.set(id, { state: 'running', survivors: [41, 42] });
  expect(plan(w)).toMatchObject({ actions: [], actionItems: [{ task: 'T1', command: 'ps -f -p 41,42' }] });
  expect(outlook(plan(w)).kind).toBe('owner');
});
