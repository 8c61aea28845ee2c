import { expect, test } from 'vitest';
import { why } from '../../src/engine/explain/why.ts';
import { decide, effectiveCommands } from '../../src/engine/owner/commands.ts';
import type { OwnerCommand } from '../../src/engine/owner/command.ts';
import type { Outcome } from '../../src/model/job.ts';
import { ledgerSchema } from '../../src/model/ledger.ts';
import type { PlanReviewWork, Remark } from '../../src/model/plan-review.ts';
import { read } from '../roadmap/support.ts';
import { drafted, planned, world } from '../support/world.ts';

const boxes = (...titles: string[]) => titles.map((title) => `- [ ] ${title}\n`).join('');
const PHASES = `## Phase 1\n${boxes('Chart')}## Phase 2\n${boxes('Pay')}## Phase 3\n${boxes('Export')}`;
const wish = (task: string): Remark => ({ kind: 'not-work', task, text: 'it is a hope' });
const question = (task: string): Remark => ({ kind: 'question', task, text: 'Which format?' });
const after = (task: string, on: string): Remark => ({ kind: 'after', task, on });

/** A plan as the real reader takes it. Only the review's jobs are ever recorded, so `next` shows what would start. */
async function reading(text: string, config: object = {}) {
  const w = world([], { caps: { implementers: 9, open: 9 }, ...config });
  const self = {
    w,
    edit: async (edited: string) => void (w.roadmap = await read(edited)),
    next: () => planned(w),
    /** Lets the review that is due end like this, and returns the tasks that it was asked about. */
    ended(outcome: Outcome) {
      const keep = () => (w.ledger = ledgerSchema.parse({ ...planned(w).ledger, changes: [] }));
      const job = keep().baseJobs[0];
      expect(job?.agents).toMatchObject([{ role: 'reviewer', alias: 'second' }]);
      w.jobs.set(job.id, { state: 'finished', result: { outcome, ended_at: w.now, runs: [] } });
      keep();
      w.ledger.baseJobs = [];
      return (job.work as PlanReviewWork).tasks.map(({ id }) => id);
    },
    reviewed: (...remarks: Remark[]) => self.ended({ kind: 'plan-reviewed', remarks }),
    give(command: OwnerCommand) {
      const decided = decide(w, command);
      w.ledger = decided.ledger;
      return decided;
    },
    commands: () => planned(w).actionItems.map(({ command }) => command),
  };
  await self.edit(text);
  return self;
}

test.each([
  ['boxes with ids', boxes('T1: Chart', 'T2: Pay') + '- [x] Done long ago\n', 'ROADMAP.md', false],
  ['boxes with ids, by phase', `## Phase 1\n${boxes('T1: Chart')}`, 'ROADMAP.md', false],
  ["a tool's format", boxes('1.1 Chart', 'Pay', '1.2 Export'), 'openspec/changes/a/tasks.md', false],
  [
    'boxes with ids and an open question',
    `${boxes('T1: Chart (after: which-colour)')}## Open questions\n${boxes('Which colour')}`,
    'ROADMAP.md',
    true,
  ],
  ['a box with no id', boxes('Chart'), 'ROADMAP.md', true],
  ['headings', `## Task 1: Chart\n${boxes('Draw')}## Task 2: Pay\n${boxes('Charge')}`, 'ROADMAP.md', true],
  ['a table', '| ID | Task | Status |\n|---|---|---|\n| T1 | Chart | todo |\n', 'ROADMAP.md', true],
])('whether a plan of %s is reviewed', async (_, text, path, isReviewed) => {
  for (const options of [{}, { group_by: 'file' as const }]) {
    const result = planned({ ...world(), roadmap: await read(text, path, options) });
    expect(result.does.includes('plan-review plan-review')).toBe(isReviewed);
    expect(result.does.some((action) => action.startsWith('dispatch'))).toBe(!isReviewed);
    expect(result.ledger.plan_review).toBeUndefined();
  }
});

test('only the loose tasks wait for the review, and why names it', async () => {
  const p = await reading(boxes('T1: Chart', 'Pay'));
  const plan = p.next();
  expect(plan.does).toEqual(['plan-review plan-review', 'dispatch T1']);
  expect(why({ world: p.w, plan }, 'pay').map(({ task, detail }) => [task, detail])).toEqual([
    ['pay', 'after the review of the plan'],
    ['plan-review', 'reviewing 2 tasks of the plan with second'],
  ]);
});

test('no review starts while paused, draining or without a slot', async () => {
  for (const mode of ['paused', 'draining'] as const) {
    const p = await reading(boxes('Pay'));
    p.w.ledger.mode = mode;
    expect(p.next()).toMatchObject({ does: [], reasons: { 'plan-review': mode, pay: 'plan-review' } });
  }
  const { w, next } = await reading(boxes('Pay'), { caps: { reviewers: 1 } });
  drafted(w).verified().published();
  expect(next()).toMatchObject({ does: ['review T1'], reasons: { 'plan-review': 'cap' } });
});

test('it is asked again only for new and reworded tasks, and cannot undo what the owner settled', async () => {
  const p = await reading(boxes('Chart', 'Pay', 'Export'));
  expect(p.reviewed(wish('pay'))).toEqual(['chart', 'pay', 'export']);
  expect(p.give({ verb: 'release', task: 'pay' }).effect).toBe(true);
  await p.edit(`Some prose.\n\n${boxes('Export', 'Pay')}- [x] Chart\n`);
  expect(p.next().does).toEqual(['dispatch export', 'dispatch pay']);

  await p.edit(`${boxes('Pay', 'Export')}  - Done when: it is CSV\n${boxes('Print')}`);
  expect(p.next().does).toEqual(['plan-review plan-review', 'dispatch pay']);
  expect(p.reviewed(wish('pay'), question('export'))).toEqual(['export', 'print']);
  expect(p.next().does).toEqual(['dispatch pay', 'dispatch print']);
});

test('what follows a wish only by shape goes on, but still after the work before it, and also once it is cancelled', async () => {
  const p = await reading(PHASES);
  p.reviewed(wish('pay'));
  expect(p.next().tasks.at(-1)).toMatchObject({ id: 'export', state: 'waiting', depends_on: ['chart'] });
  await p.edit(PHASES.replace('[ ]', '[x]'));
  expect(p.next()).toMatchObject({ does: ['dispatch export'], states: { pay: 'blocked' } });
  expect(p.commands()).toEqual(['orchestrator release pay']);
  p.give({ verb: 'cancel', task: 'pay' });
  expect(p.next()).toMatchObject({ does: ['dispatch export'], actionItems: [] });
  p.give({ verb: 'release', task: 'pay' });
  expect(p.next().does).toEqual(['dispatch pay']);
});

test.each([
  ['a field', 'Depends on: Step 1'],
  ['a sentence', 'This builds on Step 1.'],
])('a task that names a wish in %s waits for it', async (_, line) => {
  const p = await reading(`## Step 1: Pay\n\nCharge.\n\n## Step 2: Export\n\n${line}\n`);
  p.reviewed(wish('1'));
  expect(p.next().reasons).toEqual({ 1: 'not-work', 2: 'dependency' });
});

test('a question is raised before its task is due, stops what follows, and its answer goes to the agents', async () => {
  const p = await reading(PHASES);
  p.reviewed(question('pay'));
  expect(p.next().reasons).toEqual({ pay: 'agent-blocked', export: 'dependency' });
  expect(p.commands()).toEqual(['orchestrator answer pay "your answer"']);
  expect(effectiveCommands({ world: p.w, plan: p.next() })('pay')).toEqual(
    expect.arrayContaining(['answer', 'release']),
  );
  p.give({ verb: 'answer', task: 'pay', text: 'CSV' });
  expect(p.w.ledger.decisions[0].notes).toEqual(['In answer to "Which format?": CSV']);
  expect(p.next().reasons.pay).toBe('dependency');
  expect(() => p.give({ verb: 'answer', task: 'pay', text: 'CSV' })).toThrow('no open question');
});

test('a wish does not keep the finished work from its tester, but the roadmap is not finished', async () => {
  const p = await reading(boxes('Chart', 'Pay'), {
    roles: { implementer: 'drafter', reviewer: 'second', tester: 'second' },
  });
  p.reviewed(wish('pay'));
  await p.edit(`- [x] Chart\n${boxes('Pay')}`);
  expect(p.next()).toMatchObject({ does: ['accept'], finished: false });
});

test('AFTER adds a prerequisite, unless that makes a cycle, now or after an edit', async () => {
  const p = await reading(boxes('Chart', 'Pay', 'Export'));
  p.reviewed(after('pay', 'chart'), after('export', 'pay'), after('chart', 'export'), after('pay', 'pay'));
  expect(p.next().tasks.map(({ depends_on }) => depends_on)).toEqual([[], ['chart'], ['pay']]);
  expect(p.next().does).toEqual(['dispatch chart']);
  p.w.roadmap.tasks[0].dependsOn = ['pay'];
  expect(p.next().does).toEqual(['dispatch pay']);
});

test('a task keeps its place while its added prerequisite is reworded, and can be released from a cancelled one', async () => {
  const p = await reading(boxes('Chrat', 'Pay'));
  p.reviewed(after('pay', 'chrat'));
  await p.edit(boxes('Chart', 'Pay'));
  expect(p.next().does).toEqual(['plan-review plan-review']);
  p.reviewed(after('pay', 'chart'));
  expect(p.next().does).toEqual(['dispatch chart']);
  p.give({ verb: 'cancel', task: 'chart' });
  expect(p.commands()).toEqual(['orchestrator release pay']);
  p.give({ verb: 'release', task: 'pay' });
  expect(p.next().does).toEqual(['dispatch pay']);
});

test('MISSING is an action item that stops nothing, until it is dismissed', async () => {
  const p = await reading(boxes('Chart'));
  p.reviewed({ kind: 'missing', file: 'ROADMAP.md', line: 7, text: 'the export' });
  expect(p.next()).toMatchObject({
    does: ['dispatch chart'],
    actionItems: [{ message: expect.stringMatching(/^ROADMAP.md:7: .*the export/) }],
  });
  p.give({ verb: 'release', task: 'plan-review' });
  expect(p.commands()).toEqual([]);
});

test('a bare BLOCK holds the whole plan until it is edited, retried or released', async () => {
  const p = await reading(boxes('Chart'));
  const block = () => p.ended({ kind: 'plan-reviewed', remarks: [], block: 'it is a diary' });
  block();
  expect(p.next()).toMatchObject({ does: [], actionItems: [{ task: 'plan-review', holds_up: 1 }] });
  await p.edit(boxes('Chart', 'T1: Pay'));
  expect(block()).toEqual(['chart', 'T1']);
  expect(p.next().does).toEqual([]);
  p.give({ verb: 'retry', task: 'plan-review' });
  block();
  expect(() => p.give({ verb: 'hold', task: 'plan-review' })).toThrow('only release and retry');
  p.give({ verb: 'release', task: 'plan-review' });
  expect(p.next().does).toEqual(['dispatch chart', 'dispatch T1']);
});

test("a task with the review's own id does not keep the owner from releasing the plan", async () => {
  const p = await reading(boxes('Plan review'));
  p.ended({ kind: 'plan-reviewed', remarks: [], block: 'it is a diary' });
  expect(p.commands()).toEqual(['orchestrator release plan-review']);
  p.give({ verb: 'release', task: 'plan-review' });
  expect(p.next().does).toEqual(['dispatch plan-review']);
});

test('a review that fails is never a pass, and goes to the owner after two tries', async () => {
  const p = await reading(boxes('Chart'));
  expect(p.give({ verb: 'release', task: 'plan-review' }).effect).toBe(false);
  for (const outcome of [{ kind: 'cancelled' }, { kind: 'lost' }] as const) p.ended(outcome);
  for (const reason of ['once', 'twice']) p.ended({ kind: 'failed', reason });
  expect(p.next().does).toEqual([]);
  expect(p.commands()).toEqual(['orchestrator retry plan-review']);
  p.give({ verb: 'release', task: 'plan-review' });
  expect(p.next().does).toEqual(['dispatch chart']);
});

test('a long plan is reviewed in parts, and the first part runs meanwhile', async () => {
  const titles = Array.from({ length: 100 }, (_, n) => `Draw chart number ${n}`);
  const p = await reading(boxes(...titles));
  const first = p.reviewed();
  expect(p.next().does.slice(0, 2)).toEqual(['plan-review plan-review', 'dispatch draw-chart-number-0']);
  expect([first.length, ...first, ...p.reviewed()]).toEqual([80, ...p.w.roadmap.tasks.map(({ id }) => id)]);
  expect(p.next().does).not.toContain('plan-review plan-review');
});
