import { describe, expect, test } from 'vitest';
import { trainLength } from '../../src/config/train.ts';
import { safeName } from '../../src/engine/change/open.ts';
import { jobSpec } from '../../src/engine/dispatch/job-spec.ts';
import { evidenceInWords } from '../../src/engine/gates/table.ts';
import { decide } from '../../src/engine/owner/commands.ts';
import { queueMode } from '../../src/engine/queue/mode.ts';
import { recordResult } from '../../src/engine/settle/record-result.ts';
import { HOUR, MINUTE } from '../../src/model/time.ts';
import { candidateText } from '../../src/report/candidate-text.ts';
import { train, treeOf } from '../support/train.ts';
import { ci, mergeable, moveBase, planned, sha, world } from '../support/world.ts';

const started = ({ actions }: ReturnType<typeof planned>) =>
  actions.flatMap((action) => (action.kind === 'start' ? [action.job.work] : []));

test.each([
  [{}, 1],
  [{ caps: { implementers: 3 } }, 1],
  [{ caps: { implementers: 4 } }, 4],
  [{ caps: { implementers: 4 }, merge: { train: 1 } }, 1],
  [{ caps: { implementers: 4 }, merge: { up_to_date: false } }, 1],
  [{ merge: { train: 2 }, hardware: { command: 'measure', batch: 8 } }, 8],
])('with %j the train takes %i', (config, length) => {
  expect(trainLength(world([], config).config)).toBe(length);
});

describe('a candidate', () => {
  test('is built on the tree ahead for a change that is signed off, before its own CI has ended', () => {
    const { w } = train(2, {}, {});
    mergeable(w, 'T3').pull.ci = ci('pending');
    expect(started(planned(w))).toContainEqual({
      kind: 'candidate',
      sha: sha('T3 head'),
      onto: treeOf('T1', 'T2'),
      ahead: ['T1', 'T2'],
    });
  });

  test('is verified with the changes ahead as its base, and says so', () => {
    const { w, cars } = train();
    cars[2].change.jobs.pop();
    const plan = planned(w);
    const [job] = plan.ledger.changes[2].jobs.slice(-1);
    expect(jobSpec(w, plan.ledger, job).job).toMatchObject({ work: { sha: cars[2].commit }, base: sha('ahead') });
    expect(plan.tasks[2].detail).toMatch(/verifying \w+, on top of T1(,| and) T2/);
    expect(plan.train.map(({ state }) => state)).toEqual(['passed', 'passed', 'testing']);
  });

  test('merges in its turn, as the tree that passed, with no update', () => {
    const { w, cars, mergeFront } = train();
    expect(planned(w).does).toEqual(['merge T1']);
    mergeFront();
    const plan = planned(w);
    expect(plan.actions).toEqual([{ kind: 'merge', task: 'T2', sha: cars[1].facts.head, tree: treeOf('T1', 'T2') }]);
    expect(evidenceInWords(plan.ledger.changes[0], cars[1].facts.head, false)).toContain(
      'tested in the merge train on top of T1',
    );
  });

  test("counts for nothing after a person's push to the base", () => {
    const { w, mergeFront } = train();
    mergeFront();
    w.git.tree = treeOf('T1', 'theirs');
    expect(planned(w).does).toEqual(['discard', 'discard', 'update T2']);
  });

  test('counts for nothing once its change has been edited, though its branch is still there', () => {
    const { w, cars, mergeFront } = train(2);
    cars[1].fixed().verified().reviewed().published();
    mergeFront();
    expect(planned(w).does).toEqual(['discard', 'update T2']);
  });

  test("is never taken for a task's pull request, nor a task's branch for one", () => {
    const { w, cars } = train(2, {}, {});
    w.forge.pulls.find(({ branch }) => branch === cars[1].branch).labels = ['orchestrator'];
    expect(planned(w).ledger.changes).toHaveLength(2);
    expect(() => decide(w, { verb: 'adopt', pr: 101 })).toThrow(/#101 is a candidate of the merge train/);
    expect([safeName('_train-T1'), safeName('_train')]).toEqual(['task-_train-T1', 'task-_train']);
  });

  test('is kept while the forge cannot be read, and through a pause', () => {
    const { w } = train(3, {}, {});
    expect(planned({ ...w, forge: { unknown: 'it is down', needsOwner: false } })).toMatchObject({
      does: [],
      ledger: { train: w.ledger.train },
    });
    w.ledger.mode = 'paused';
    expect(planned(w)).toMatchObject({ does: [], train: { length: 3 } });
  });

  test('that has passed still merges after a pause that outlasted its turn', () => {
    const { w, cars, mergeFront } = train();
    mergeFront();
    w.ledger.front = { task: 'T2', since: w.now, updates: 0 };
    w.now += w.config.limits.queue_timeout + HOUR;
    expect(planned(w).does).toEqual(['merge T2']);
    cars[1].change.jobs.pop();
    expect(planned(w).ledger.front.task).toBe('T3');
  });

  test('is removed, and its jobs are ended, when the config goes back to the serial queue', () => {
    const { w, cars } = train(2);
    cars[1].checked();
    w.config.merge.train = 1;
    expect(planned(w).does).toEqual(['end-job T2', 'discard', 'merge T1']);
  });

  test('whose branch cannot be removed is left to the owner in the end', () => {
    const { w, cars } = train(2);
    w.config.merge.train = 1;
    const failed = { cause: 'unknown', detail: 'it is protected', count: 6, at: w.now, until: w.now } as const;
    w.ledger.troubles.push({ action: 'discard', subject: cars[1].branch, ...failed });
    w.ledger.train.branches = [{ branch: cars[1].branch, sha: cars[1].commit }];
    expect(planned(w)).toMatchObject({
      does: ['merge T1'],
      actionItems: [{ command: `git branch -D ${cars[1].branch}` }],
    });
  });
});

describe('a change leaves', () => {
  const failing = (car: ReturnType<typeof train>['cars'][number], runs = 2) => {
    car.change.jobs.pop();
    for (let run = 0; run < runs; run++) car.checked(false);
  };

  test('when it is held, and those behind are built without it', () => {
    const { w } = train();
    w.ledger.decisions.push({ task: 'T2', held: true, notes: [] });
    const plan = planned(w);
    expect(plan.does).toEqual(['discard', 'discard', 'merge T1', 'candidate T3']);
    expect(started(plan)).toMatchObject([{ onto: treeOf('T1'), ahead: ['T1'] }]);
  });

  test('when its failure has been rerun, and then the window shrinks', () => {
    const { w, cars } = train();
    failing(cars[1], 1);
    expect(planned(w).does).toEqual(['merge T1', 'verify T2']);
    cars[1].checked(false);
    const plan = planned(w);
    expect(plan.ledger.train).toMatchObject({ cars: ['T1', 'T3'], window: 4 });
    expect(plan.tasks[1].detail).toBe('out of the train until T1 merged: npm test failed, together with T1');
  });

  test('only if those ahead have passed', () => {
    const { w, cars } = train();
    failing(cars[1], 1);
    failing(cars[2]);
    expect(planned(w).ledger.train.cars).toEqual(['T1', 'T2', 'T3']);
  });

  test('and once they are in the base, is updated and mended for a clash, with no further run', () => {
    const { w, cars, mergeFront } = train(2);
    failing(cars[1]);
    mergeFront();
    expect(planned(w).does).toEqual(['discard', 'update T2']);
    cars[1].updated();
    Object.assign(cars[1].change.jobs.at(-1).result.outcome, { tree: treeOf('T1', 'T2') });
    expect(started(planned(w))).toMatchObject([{ kind: 'fix', cause: 'ci', failure: { clash: {} } }]);
  });

  test("at no cost in attempts when its candidate's jobs break down", () => {
    const { w, cars } = train(2);
    cars[1].change.jobs.pop();
    for (const _ of [1, 2]) cars[1].checked(false).result.outcome = { kind: 'failed', reason: 'it timed out' };
    expect(planned(w)).toMatchObject({ reasons: { T2: 'queue' }, actionItems: [] });
  });

  test('and the window grows again with each merge', () => {
    const { w, mergeFront } = train();
    w.ledger.train.window = 2;
    mergeFront();
    w.ledger.finished.push({ task: 'T1', title: '', end: 'merged', at: w.now, evidence: [], runs: [] });
    expect(planned(w).ledger.train.window).toBe(3);
  });
});

describe('on a hosted forge', () => {
  test('CI is awaited on the candidate, and rerun there', () => {
    const { w, cars, mergeFront } = train(2, {}, {});
    mergeFront();
    cars[1].posted('pending');
    expect(planned(w)).toMatchObject({ does: ['watch'], reasons: { T2: 'ci' } });
    cars[1].posted('fail', { attempt: '1' });
    expect(planned(w).actions).toContainEqual({
      kind: 'rerun',
      task: 'T2',
      sha: cars[1].commit,
      attempt: '1',
      candidate: true,
    });
  });

  test('a front whose candidate no check starts on is tested on its own head', () => {
    const { w, cars, mergeFront } = train(2, {}, {});
    mergeFront();
    cars[1].posted('silent');
    w.now += 3 * MINUTE;
    expect(planned(w).does).toEqual(['update T2']);
  });

  test("a candidate has only passed if it ran every check that the change's own head did", () => {
    const { w, cars, mergeFront } = train(2, {}, {});
    mergeFront();
    cars[1].posted('pass', { passed: ['lint'] });
    cars[1].pull.ci = ci('pending', { checks: ['test'] });
    expect(planned(w).does).toEqual(['watch']);
    cars[1].pull.ci = ci('pass', { passed: ['lint', 'test'] });
    expect(planned(w).waits).toMatchObject([{ detail: expect.stringContaining('Not run: test') }]);
    w.now += 3 * MINUTE;
    expect(planned(w).does).toEqual(['update T2']);
    cars[1].posted('pass', { passed: ['lint', 'test'] });
    expect(planned(w).does).toEqual(['merge T2']);
  });

  test("a candidate's branch is deleted where somebody's push has taken it", () => {
    const { w, cars } = train(2, {}, {});
    w.forge.pulls.at(-1).head = sha('autofix');
    w.ledger.decisions.push({ task: 'T2', held: true, notes: [] });
    expect(planned(w).actions[0]).toMatchObject({ kind: 'discard', sha: cars[1].commit, pushed: sha('autofix') });
  });

  test("a candidate's pull request names a front that has just merged", () => {
    const { w, cars, mergeFront } = train(2, {}, {});
    mergeFront();
    w.ledger.finished.push({ task: 'T1', title: '', pr: 1, end: 'merged', at: w.now, evidence: [], runs: [] });
    expect(candidateText('T2', cars[1].change, w.ledger).body).toContain('This is #2 on top of #1,');
  });

  test.each([
    [false, ['merge T2']],
    [true, ['watch']],
  ])('marks that conflict take an update; with required checks: %s, then %j', (checks, does) => {
    const { w, cars, mergeFront } = train(2, {}, { checks });
    Object.assign(cars[1].built, { merges: 'later' });
    mergeFront();
    const { does: first, ledger } = planned(w);
    expect(first).toEqual(['update T2']);
    cars[1].change.ci_passed = ledger.changes[0].ci_passed;
    cars[1].updated().published().pull.ci = ci('pending');
    cars[1].facts.tree = treeOf('T1', 'T2');
    Object.assign(cars[1].change.jobs.at(-1).result.outcome, { tree: cars[1].facts.tree });
    expect(planned(w).does).toEqual(does);
  });

  test('with required checks, such a change lets others go first rather than stall them', () => {
    const { w, cars } = train(3, {}, { checks: true });
    Object.assign(cars[1].built, { merges: 'later' });
    cars[1].change.candidate = undefined;
    expect(planned(w).ledger.train).toMatchObject({ cars: ['T1', 'T3'], window: undefined });
  });

  test('its own queue is handed every ready change', () => {
    const { w } = train(3, {}, { checks: true, queue: true });
    moveBase(w);
    expect(planned(w).actions.filter(({ kind }) => kind === 'merge')).toMatchObject(
      ['T1', 'T2', 'T3'].map((task) => ({ task, enqueue: true })),
    );
  });

  test.each([{ train: 8 }, { train: 1, up_to_date: false }])(
    'with %j, what that queue throws out is updated',
    (merge) => {
      const { w, cars } = train(1, { merge }, { checks: true, queue: true });
      moveBase(w);
      expect(planned(w).does).toEqual(['merge T1']);
      cars[0].change.enqueued = { sha: cars[0].commit, at: w.now };
      expect(planned(w).does).toEqual(['update T1']);
    },
  );

  test('a stay in that queue is no trouble, and being thrown out of it six times goes to the owner', () => {
    const { w, cars } = train(1, {}, { checks: true, queue: true });
    for (let thrownOut = 0; thrownOut < 6; thrownOut++, w.now += HOUR) {
      const { ledger, actions } = planned(w);
      const merge = actions.find(({ kind }) => kind === 'merge');
      recordResult((w.ledger = ledger), merge, { kind: 'merge', result: { state: 'queued' } }, w);
      cars[0].pull.inMergeQueue = true;
      expect(planned(w).ledger.troubles.map(({ count }) => count)).toEqual(thrownOut > 0 ? [thrownOut] : []);
      cars[0].pull.inMergeQueue = false;
    }
    expect(planned(w)).toMatchObject({ does: [], actionItems: [{ command: 'orchestrator retry T1' }] });
    expect(planned({ ...w, ledger: decide(w, { verb: 'retry', task: 'T1' }).ledger }).does).toEqual(['merge T1']);
  });

  test('a change whose task was marked by hand is taken out of that queue before it is given up', () => {
    const { w, cars } = train(1, {}, { checks: true, queue: true });
    cars[0].pull.inMergeQueue = true;
    cars[0].task.status = 'done';
    expect(planned(w)).toMatchObject({ does: ['dequeue T1'], ledger: { finished: [] } });
  });

  test.each([
    [{ checks: true, upToDate: true }, {}, /wants each branch up to date/],
    [{ queue: true }, {}, /requires no check/],
    [{ checks: true, queue: true }, { hardware: { command: 'measure' } }, /hardware has not run/],
  ])('with %j and %j the queue is the serial one', (demands, config, why) => {
    const { w } = train(1, config, demands);
    expect(queueMode({ ...w, snapshot: w.forge })).toEqual({ kind: 'serial', because: expect.stringMatching(why) });
  });
});

describe('a batch', () => {
  const ALL = ['T1', 'T2', 'T3', 'T4'];
  const batch = (size = 4) => train(4, { hardware: { command: 'measure', batch: size } });

  test.each([
    [1, 'T1', undefined],
    [3, 'T3', ['T1', 'T2', 'T3']],
    [8, 'T4', ALL],
  ])('of up to %i is run on %s', (size, last, tasks) => {
    const plan = planned(batch(size).w);
    expect([plan.does, started(plan)]).toMatchObject([[`hardware ${last}`], [{ batch: tasks }]]);
  });

  test('merges on the word of its last change, and says so', () => {
    const { w, cars } = batch();
    cars[3].onHardware(true, ALL);
    const plan = planned(w);
    expect(plan.does).toEqual(['merge T1']);
    expect(evidenceInWords(plan.ledger.changes[0], cars[0].commit, false)).toContain(
      'hardware PASS, in a batch with T2, T3, T4',
    );
  });

  test('keeps its PASS when the next tick comes long after the run', () => {
    const { w, cars } = batch();
    cars[3].onHardware(true, ALL);
    w.now += w.config.limits.queue_timeout + HOUR;
    expect(planned(w).does).toEqual(['merge T1']);
  });

  test('is run again without a last change that has been held since', () => {
    const { w, cars } = batch();
    cars[3].onHardware(true, ALL);
    w.ledger.decisions.push({ task: 'T4', held: true, notes: [] });
    expect(planned(w).does).toEqual(['discard', 'hardware T3']);
  });

  test('that fails is bisected, until one change is to blame', () => {
    const { w, cars } = batch();
    cars[3].onHardware(false, ALL);
    expect(planned(w)).toMatchObject({ does: ['hardware T2'], actionItems: [], json: { hw_failed: [] } });
    cars[1].onHardware(true, ['T1', 'T2']);
    expect(planned(w).does).toEqual(['merge T1', 'hardware T3']);
    cars[2].onHardware(false);
    expect(planned(w).ledger.changes.map(({ left }) => left?.detail)).toEqual([
      undefined,
      undefined,
      'hardware FAIL, together with T1, T2',
      undefined,
    ]);
  });
});
