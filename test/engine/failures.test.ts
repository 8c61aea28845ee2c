import { expect, test } from 'vitest';
import { decide } from '../../src/engine/owner/commands.ts';
import { resumed } from '../../src/engine/owner/verbs/mode.ts';
import { outlook } from '../../src/engine/explain/outlook.ts';
import { recordResult } from '../../src/engine/settle/record-result.ts';
import { drafted, mergeable, planned, world } from '../support/world.ts';

const retried = (w) => ({ ...w, ledger: decide(w, { verb: 'retry', task: 'T1' }).ledger });
const unavailable = {
  kind: 'unavailable',
  unavailable: { subject: 'harness:drafter', cause: 'limit', detail: '' },
  edited: false,
} as const;

test('a fix is verified and signed off before it is pushed', () => {
  const w = world();
  const change = drafted(w).verified().published().reviewed(false);
  expect(planned(w).actions[0].job.agents.map(({ role }) => role)).toEqual(['diagnoser', 'fixer']);
  change.fixed('review');
  expect(planned(w).does).toEqual(['verify T1']);
  change.verified();
  expect(planned(w).does).toEqual(['review T1']);
  change.reviewed();
  expect(planned(w).does).toEqual(['publish T1']);
});

test('a BLOCK of a fix halts its push', () => {
  const w = world([], { limits: { fix_rounds: 1 } });
  drafted(w).verified({ pass: false }).fixed().verified().reviewed(false);
  expect(planned(w)).toMatchObject({
    does: [],
    actionItems: [{ message: expect.stringContaining('BLOCK: it is unwired') }],
  });
});

test('fixes that stay red stop at fix_rounds, whatever their cause, until retry', () => {
  const w = world();
  const change = drafted(w);
  for (const cause of ['ci', 'review', 'rebase'] as const) change.fixed(cause);
  change.verified({ pass: false });
  expect(planned(w)).toMatchObject({ does: [], reasons: { T1: 'fix-rounds' }, states: { T1: 'blocked' } });
  expect(planned(retried(w)).does).toEqual(['verify T1']);
});

test('retry does not ask again for a verdict that has been given', () => {
  const w = world([], { limits: { fix_rounds: 1 } });
  drafted(w).fixed().verified().reviewed(false);
  expect(planned(retried(w)).json.fixers).toMatchObject([{ kind: 'review' }]);
});

test('two failed attempts block a task; unavailable, cancelled and lost jobs cost nothing', () => {
  const w = world();
  const change = drafted(w);
  change.change.jobs.length = 0;
  for (const outcome of [
    { kind: 'failed', reason: 'no diff' },
    unavailable,
    { kind: 'lost' },
    { kind: 'cancelled' },
  ] as const) {
    change.job({ kind: 'implement' }, outcome);
  }
  expect(planned(w).does).toEqual(['dispatch T1']);
  change.job({ kind: 'implement' }, { kind: 'failed', reason: 'no diff' });
  expect(planned(w).reasons).toEqual({ T1: 'attempts' });
  expect(planned(retried(w)).does).toEqual(['dispatch T1']);
});

test('jobs that keep dying reach the owner', () => {
  const w = world();
  const change = drafted(w);
  for (let death = 0; death < 8; death++)
    change.job({ kind: 'verify', sha: change.facts.head, key: '' }, { kind: 'lost' });
  expect(planned(w).states).toEqual({ T1: 'blocked' });
});

test('an action that keeps failing backs off, is one action item, and is never given up', () => {
  const w = world();
  drafted(w).verified();
  const pauses = [];
  for (let result = planned(w); !result.waits[0] || result.waits[0].until; result = planned(w)) {
    w.ledger = result.ledger;
    if (result.actions.length > 0) recordResult(w.ledger, result.actions[0], { kind: 'failed', message: 'denied' }, w);
    else {
      pauses.push((result.waits[0].until - w.now) / 1000);
      w.now = result.waits[0].until;
    }
  }
  expect(pauses).toEqual([5, 20, 80, 320]);
  expect(planned(w)).toMatchObject({
    states: { T1: 'active' },
    actionItems: [
      { message: expect.stringContaining('publish failed: denied'), command: 'orchestrator resume --only push' },
    ],
  });
  w.now += 3_600_000;
  expect(planned(w).does).toEqual(['publish T1']);
});

/** Ticks an hour apart, in which the remote refuses the pushes of these tasks. */
function refusing(w, tasks: string[], ticks: number) {
  for (let tick = 0; tick < ticks; tick++) {
    w.now += 3_600_000;
    const { ledger, actions } = planned(w);
    w.ledger = ledger;
    for (const action of actions.filter(({ kind, task }) => kind === 'publish' && tasks.includes(task)))
      recordResult(ledger, action, { kind: 'failed', message: 'hook declined', denied: true }, w);
  }
  return planned(w);
}

test('a remote that takes no push is one item, blocks no task, and is asked again', () => {
  const w = world(['T1', 'T2']);
  for (const id of ['T1', 'T2']) drafted(w, id).verified();
  const result = refusing(w, ['T1', 'T2'], 9);
  expect(w.ledger.troubles.map(({ count }) => count)).toEqual([9, 9]);
  expect(result).toMatchObject({
    does: [],
    states: { T1: 'active', T2: 'active' },
    actionItems: [{ message: expect.stringContaining('hook declined'), command: 'orchestrator resume --only push' }],
  });
  expect(outlook(result)).toEqual({ kind: 'owner' });
  expect(planned({ ...w, ledger: resumed(w.ledger, 'push') }).does).toEqual(['publish T1', 'publish T2']);
});

test("once the remote takes another's push, a refusal is the task's own", () => {
  const w = world(['T1', 'T2']);
  drafted(w, 'T1').verified();
  const sha = drafted(w, 'T2').verified().facts.head;
  refusing(w, ['T1', 'T2'], 7);
  recordResult(w.ledger, { kind: 'publish', task: 'T2', sha }, { kind: 'published', number: 1 }, w);
  expect(planned(w).does).toContain('publish T1');
  expect(refusing(w, ['T1'], 7).actionItems).toMatchObject([{ task: 'T1', command: 'orchestrator retry T1' }]);
});

test('a change on a rewound base waits, and retry starts it afresh with the old work kept', () => {
  const w = world();
  mergeable(w).facts.rewound = true;
  w.git.taken.add('t1');
  expect(planned(w)).toMatchObject({ does: [], reasons: { T1: 'rewound' } });
  const { ledger } = planned(retried(w));
  expect(ledger.changes).toMatchObject([{ branch: 'orchestrator/T1-2' }]);
  expect(ledger.finished).toMatchObject([{ end: 'dropped', leftover: { branch: 'orchestrator/T1' } }]);
});

test("the owner's own resolution of a conflict is taken in before any rebaser", () => {
  const w = world();
  const change = mergeable(w);
  change.job(
    { kind: 'update', sha: change.facts.head, onto: w.git.tip, foreign: false },
    { kind: 'conflict', files: ['a'] },
  );
  Object.assign(change.facts, { remote: '1'.repeat(40), remoteAhead: true });
  expect(planned(w).does).toEqual(['update T1']);
});

test('with no fixer allowed, a failure goes to the owner', () => {
  const w = world([], { caps: { fixers: 0 } });
  drafted(w).verified({ pass: false });
  expect(planned(w).states).toEqual({ T1: 'blocked' });
});

test("a change is not taken for another plan's task with the same id", () => {
  const w = world();
  Object.assign(mergeable(w).change, { plan: 'plan.md', file: 'plan.md' });
  expect(planned(w)).toMatchObject({ does: [], actionItems: [{ command: 'orchestrator run plan.md --until-idle' }] });
});

test('a prerequisite that is added in flight keeps the change unmerged, and may start', () => {
  const w = world(['T0'], { caps: { open: 1 } });
  mergeable(w).task.dependsOn.push('T0');
  expect(planned(w)).toMatchObject({ does: ['dispatch T0'], reasons: { T1: 'dependency' } });
});

test('a task whose first job left nothing does not begin again on a base that has lost its prerequisite', () => {
  const w = world(['T0']);
  const { change, facts, task } = drafted(w);
  change.jobs[0].result.outcome = { kind: 'lost' };
  facts.head = undefined;
  task.dependsOn.push('T0');
  expect(planned(w)).toMatchObject({ does: ['dispatch T0'], reasons: { T1: 'dependency' } });
});

test('a change that waits for a cancelled prerequisite reaches the owner', () => {
  const w = world(['T0']);
  mergeable(w).task.dependsOn.push('T0');
  w.ledger.decisions.push({ task: 'T0', cancelled: true, notes: [] });
  expect(planned(w).actionItems).toMatchObject([{ task: 'T1', command: 'orchestrator cancel T1' }]);
});

test('a task that is retitled in flight is remembered by its last title', () => {
  const w = world();
  mergeable(w).task.title = 'Better said';
  expect(planned(w).ledger.changes[0].title).toBe('Better said');
});

test('a cancelled id that a new task has taken reaches the owner', () => {
  const w = world(['T1']);
  w.ledger = decide(w, { verb: 'cancel', task: 'T1' }).ledger;
  expect(planned(w).actionItems).toEqual([]);
  w.roadmap.tasks[0].title = 'Something new';
  expect(planned(w).actionItems).toMatchObject([{ command: 'orchestrator retry T1' }]);
});

test('a change whose task left the roadmap does not merge', () => {
  const w = world();
  mergeable(w);
  w.roadmap.tasks.length = 0;
  expect(planned(w)).toMatchObject({ does: [], reasons: { T1: 'left-roadmap' }, states: { T1: 'blocked' } });
});
