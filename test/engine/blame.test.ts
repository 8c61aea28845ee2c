import { expect, test } from 'vitest';
import { jobSpec } from '../../src/engine/dispatch/job-spec.ts';
import { resumed } from '../../src/engine/owner/verbs/mode.ts';
import type { Outcome } from '../../src/model/job.ts';
import { DAY, HOUR, MINUTE } from '../../src/model/time.ts';
import { harnessRecords } from '../../src/report/standup/harness-records.ts';
import { ci, drafted, moveBase, NOW, planned, sha, type TestWorld, TIP, world } from '../support/world.ts';

const error = (subject = 'harness:drafter'): Outcome => ({
  kind: 'unavailable',
  unavailable: { subject, cause: 'outage', detail: 'at capacity' },
  edited: false,
});
const checked = (pass: boolean): Outcome => ({
  kind: 'checked',
  pass,
  checks: [{ source: 'check', command: 'npm test', pass, ms: 1 }],
});
const FAILED: Outcome = { kind: 'failed', reason: 'it changed nothing' };

/** Plans a tick, `after` the last, and ends each job that it starts with the outcome for its task. */
function turn(w: TestWorld, outcomes: Record<string, Outcome> = {}, after = HOUR) {
  w.now += after;
  const result = planned(w);
  w.ledger = result.ledger;
  const jobs = result.actions.flatMap((action) => (action.kind === 'start' ? [action] : []));
  for (const { task = 'main', job } of jobs) {
    const outcome = outcomes[task];
    const unavailable = outcome?.kind === 'unavailable' ? outcome.unavailable : undefined;
    const runs = job.agents.map((agent) => ({ ...agent, unavailable }));
    w.jobs.set(
      job.id,
      outcome ? { state: 'finished', result: { outcome, ended_at: w.now, runs } } : { state: 'running' },
    );
  }
  return { ...result, writers: jobs.flatMap(({ job }) => job.agents.at(-1)?.alias ?? []) };
}

test.each(['harness:drafter', 'machine'])(
  'an error of %s that every task meets blocks none, whatever is resumed',
  (subject) => {
    const w = world(['T1', 'T2']);
    for (let tries = 0; tries < 20; tries++) {
      turn(w, { T1: error(subject), T2: error(subject) });
      if (tries % 3 === 0) w.ledger = resumed(w.ledger);
    }
    const outcomes = w.ledger.changes.flatMap(({ jobs }) => jobs.flatMap(({ result }) => result?.outcome.kind ?? []));
    expect(new Set(outcomes)).toEqual(new Set(['unavailable']));
  },
);

test('an error that one task meets while another is served is its own, even with one slot', () => {
  const w = world(['T1', 'T2'], { caps: { implementers: 1 } });
  for (let tries = 0; tries < 12; tries++) turn(w, { T1: error(), T2: { kind: 'blocked', reason: 'which?' } });
  expect(planned(w).waits.find(({ task }) => task === 'T1')).toMatchObject({
    reason: 'attempts',
    detail: expect.stringContaining('at capacity (4 times, while the harness drafter served other tasks)'),
  });
  expect(planned(w).actionItems.map(({ task }) => task)).toEqual(['T1', 'T2']);
});

test('a pause keeps its length when the clock is set back', () => {
  const w = world(['T1']);
  turn(w, { T1: error() });
  turn(w, {}, 1000);
  expect(turn(w, {}, -DAY).does).toEqual([]);
  expect(turn(w, {}, MINUTE).does).toEqual(['dispatch T1']);
});

test('a failed check costs no fixer until the base has passed it again', () => {
  const w = world();
  w.ledger.base.passed_at = NOW - HOUR;
  drafted(w).verified({ pass: false });
  expect(turn(w, { main: checked(true) }).does).toEqual(['check-base']);
  expect(turn(w).does).toEqual(['fix T1']);
});

test('a base that the world has turned red takes the blame, and is tried until it passes', () => {
  const w = world();
  w.ledger.base.passed_at = NOW - HOUR;
  drafted(w).verified({ pass: false });
  const blocked: Outcome = { kind: 'blocked', reason: 'an outage' };
  const outage = { main: checked(false), [`repair-${TIP.slice(0, 7)}`]: blocked };
  for (let tries = 0; tries < 80; tries++) turn(w, outage);
  expect(planned(w)).toMatchObject({ base: { state: 'red' }, reasons: { T1: 'base-red' } });
  expect(w.ledger.baseJobs.length).toBeLessThan(40);
  for (let tries = 0; tries < 3; tries++) turn(w, { main: checked(true) });
  expect(planned(w)).toMatchObject({ base: { state: 'green' }, actionItems: [] });
  expect(w.ledger.changes.map(({ jobs }) => jobs.map(({ work }) => work.kind))).toEqual([
    ['implement', 'verify', 'verify', 'verify'],
  ]);
});

test('the base is checked against the last green commit', () => {
  const w = world();
  turn(w);
  moveBase(w, 'pushed', { green: false });
  const { ledger } = turn(w);
  expect(jobSpec(w, ledger, ledger.baseJobs[0])).toMatchObject({
    job: { work: { sha: sha('pushed') } },
    lastGreen: TIP,
  });
});

test('CI that never started is one item that names billing, and is rerun after each pause', () => {
  const w = world([], {}, { hosted: true });
  for (const id of ['T1', 'T2'])
    drafted(w, id).verified().published().reviewed().pull!.ci = ci('pending', {
      checks: ['test'],
      unstarted: true,
      attempt: id,
    });
  expect(turn(w).does).toEqual(expect.arrayContaining(['rerun T1', 'rerun T2']));
  expect(turn(w, {}, 1000).does).toEqual([]);
  const later = turn(w, {}, DAY);
  expect(later.does).toEqual(['rerun T1', 'rerun T2']);
  expect(later.actionItems).toMatchObject([{ message: expect.stringContaining('billing') }]);
  for (const pull of w.forge.pulls) pull.ci = ci('pass');
  expect(turn(w, {}, 1000).actionItems).toEqual([]);
});

const harness = (lineage: string) => ({ kind: 'command', command: 'agent', lineage });
const team = (roles: object, strong = 'google') => ({
  harnesses: { drafter: harness('qwen'), second: harness('anthropic'), strong: harness(strong) },
  roles: { implementer: 'drafter', reviewer: 'second', ...roles },
  limits: { fix_rounds: 1 },
});

test.each([
  ['the next implementer', team({ implementer: ['drafter', 'strong'] }), ['strong']],
  ['roles.escalation', team({ escalation: 'strong' }), ['strong']],
  ['nobody who would leave no reviewer', team({ escalation: 'strong' }, 'anthropic'), []],
  ['nobody if that is turned off', team({ implementer: ['drafter', 'strong'], escalation: [] }), []],
])('after spent attempts or rounds, one try goes to %s', (_who, config, escalated) => {
  const attempts = world(['T1'], config);
  const writers = (w: TestWorld) => Array.from({ length: 5 }, () => turn(w, { T1: FAILED }).writers).flat();
  expect(writers(attempts)).toEqual(['drafter', 'drafter', ...escalated]);
  expect(planned(attempts).states).toEqual({ T1: 'blocked' });

  const rounds = world([], config);
  drafted(rounds).fixed().verified().reviewed(false);
  expect(writers(rounds)).toEqual(escalated);
  expect(planned(rounds).states).toEqual({ T1: 'blocked' });
});

test('the standup says whose tasks merged at the first try, and what each cost', () => {
  const line = (by: string, held: boolean, usd?: number) => ({
    task: 'T',
    title: '',
    end: 'merged' as const,
    at: 0,
    evidence: [],
    draft: { by, held },
    runs: [{ role: 'implementer' as const, alias: by, lineage: 'qwen', usd }],
  });
  expect(harnessRecords([line('cheap', true, 1), line('cheap', false, 2), line('local', true)])).toBe(
    'cheap 1 of 2, $1.50 a task; local 1 of 1, cost unknown',
  );
});
