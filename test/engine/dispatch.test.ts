import { expect, test } from 'vitest';
import { drafted, mergeable, NOW, planned, task, world } from '../support/world.ts';

const dispatched = (w) => planned(w).json.dispatch;
const history = { end: 'merged', at: NOW, evidence: [], runs: [] };

test('dispatch goes by priority, then roadmap order', () => {
  const w = world(
    [task('A', { priority: 2 }), task('B', { priority: 1 }), task('C', { priority: 2 }), task('D', { priority: 1 })],
    { caps: { implementers: 3 } },
  );
  expect(dispatched(w)).toEqual(['B', 'D', 'A']);
});

test('order: critical-path starts the longest chain first', () => {
  const chain = Array.from({ length: 10_000 }, (_, index) =>
    task(`C${index}`, { dependsOn: index ? [`C${index - 1}`] : [] }),
  );
  expect(dispatched(world(['A', ...chain], { caps: { implementers: 1 } }))).toEqual(['A']);
  expect(dispatched(world(['A', ...chain], { caps: { implementers: 1 }, order: 'critical-path' }))).toEqual(['C0']);
});

test('caps.open counts changes that move, but not blocked or merged ones', () => {
  const w = world(['T3', 'T4'], { caps: { open: 2 } });
  drafted(w, 'T1');
  const second = drafted(w, 'T2');
  expect(dispatched(w)).toEqual([]);
  second.job({ kind: 'implement' }, { kind: 'blocked', reason: 'which API?' });
  w.ledger.finished.push({
    ...history,
    task: 'T0',
    title: 'Old',
    leftover: { branch: 'orchestrator/T0', worktree: '/kept' },
  });
  expect(dispatched(w)).toEqual(['T3']);
});

test('reviews and fixers keep to their caps, and conflicts are fixed first', () => {
  const w = world([], { caps: { reviewers: 1 } });
  for (const id of ['R1', 'R2']) drafted(w, id).verified().published();
  drafted(w, 'RED').verified({ pass: false });
  const conflicting = mergeable(w, 'CONFLICT');
  conflicting.job(
    { kind: 'update', sha: conflicting.facts.head, onto: w.git.tip, foreign: false },
    { kind: 'conflict', files: ['a.js'] },
  );
  const result = planned(w);
  expect(result.json.fixers).toEqual([{ task: 'CONFLICT', pr: 3, kind: 'rebase' }]);
  expect(result.json.reviews).toEqual([1]);
  expect(result.reasons).toEqual({ R2: 'cap', RED: 'cap' });
});

test('tasks that list the same files do not run together', () => {
  const w = world([
    task('A', { files: ['src/'] }),
    task('B', { files: ['./src/b.js'] }),
    task('C', { files: ['src2/c.js'] }),
  ]);
  expect(planned(w)).toMatchObject({ does: ['dispatch A', 'dispatch C'], reasons: { B: 'same-files' } });
});

test.each([
  [0, 2, true],
  [0, 0, false],
  [1, 2, false],
])(
  'a P%i task that shares a file with a P%i change goes ahead of it, on the base: %s',
  (priority, others, overtakes) => {
    const w = world([task('T1', { files: ['a.js'], priority: others }), task('T2', { files: ['a.js'], priority })], {
      merge: { auto: false },
    });
    const started = () => planned(w).actions.find((action) => action.task === 'T2')?.job.work;
    const first = drafted(w);
    expect(started()).toEqual(overtakes ? { kind: 'implement' } : undefined);
    first.verified().published().reviewed();
    expect(started().on?.map((layer) => layer.task)).toEqual(overtakes ? undefined : ['T1']);
  },
);

test('without stacks, a task waits for a change that shares its file while that waits for an approval', () => {
  const w = world([task('T1', { files: ['a.js'] }), task('T2', { files: ['a.js'] })], {
    merge: { auto: false, stack: 0 },
  });
  mergeable(w);
  expect(planned(w).reasons).toEqual({ T1: 'approval', T2: 'same-files' });
});

test.each([true, false])(
  'changes that are queued fill caps.open, unless the owner has approved them: %s',
  (approved) => {
    const w = world(['T4'], { caps: { open: 2 } });
    for (const { change, facts } of ['T1', 'T2', 'T3'].map((id) => mergeable(w, id)))
      if (approved) change.approved.push(facts.head);
    expect(planned(w).does).toEqual(approved ? ['merge T1', 'dispatch T4'] : ['merge T1']);
  },
);

test('each running job has a slot number of its own', () => {
  const w = world(['T2', 'T3']);
  drafted(w);
  expect(planned(w).actions.map(({ job }) => job.slot)).toEqual([1, 2, 3]);
});

test.each([
  ['T1', 'T1-2'],
  ['../../etc', 'etc'],
  ['con', 'task-con'],
  ['a b/c:d.lock', 'a-b-c-d-lock'],
  ['задача', 'task'],
  ['--force', 'force'],
  ['__proto__', '__proto__'],
])('the task %s gets the name %s', (id, name) => {
  const w = world([id]);
  w.git.taken.add('t1');
  expect(planned(w).ledger.changes).toMatchObject([
    { branch: `orchestrator/${name}`, worktree: `/repo.worktrees/${name}` },
  ]);
});

test('ids that differ only in case get different worktrees', () => {
  expect(planned(world(['a', 'A'])).ledger.changes.map(({ branch }) => branch)).toEqual([
    'orchestrator/a',
    'orchestrator/A-2',
  ]);
});

test('a merged task that is open again waits for the owner, but a new plan may reuse its id', () => {
  const w = world(['T1', task('T2', { title: 'Something new' })]);
  w.ledger.finished.push(
    { ...history, task: 'T1', title: 'Title of T1' },
    { ...history, task: 'T2', title: 'Title of T2' },
  );
  expect(planned(w)).toMatchObject({ does: ['dispatch T2'], reasons: { T1: 'reopened' }, states: { T1: 'blocked' } });
});

test('a task that comes after a cancelled one reaches the owner', () => {
  const w = world(['A', task('B', { dependsOn: ['A'] })]);
  w.ledger.decisions.push({ task: 'A', cancelled: true, notes: [] });
  expect(planned(w)).toMatchObject({
    states: { A: 'skipped', B: 'waiting' },
    actionItems: [{ task: 'B', command: 'orchestrator cancel B' }],
  });
});

test('a (hardware) task is blocked while there is no hardware gate', () => {
  expect(planned(world([task('T1', { hardware: true })])).states).toEqual({ T1: 'blocked' });
});

test("an action item's command is safe to paste, whatever the id", () => {
  const w = world();
  drafted(w, "a'; rm -rf $HOME").facts.rewound = true;
  expect(planned(w).actionItems[0].command).toBe(String.raw`orchestrator retry 'a'\''; rm -rf $HOME'`);
});

test('a task that a person has reverted does not start again beside its own open revert', () => {
  const w = world(['T1']);
  const { change } = drafted(w, 'revert-T1');
  Object.assign(change, { brief: '', reverts: { task: 'T1', commit: w.git.tip } });
  expect(planned(w)).toMatchObject({ does: ['verify revert-T1'], reasons: { T1: 'dependency' } });
});
