import { expect, test } from 'vitest';
import { briefing } from '../../src/engine/dispatch/briefing.ts';
import { jobSpec } from '../../src/engine/dispatch/job-spec.ts';
import { checksKey } from '../../src/engine/gates/evidence.ts';
import { resumed } from '../../src/engine/owner/verbs/mode.ts';
import { recordResult } from '../../src/engine/settle/record-result.ts';
import type { Outcome } from '../../src/model/job.ts';
import { DAY, HOUR, MINUTE } from '../../src/model/time.ts';
import { harnessRecords } from '../../src/report/standup/harness-records.ts';
import { earlierFindings } from '../../src/worker/agent/earlier-words.ts';
import { addJob, ci, drafted, moveBase, NOW, planned, sha, type TestWorld, TIP, world } from '../support/world.ts';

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

const ASKS: Outcome = { kind: 'blocked', reason: 'which?' };
const endsOf = (w: TestWorld, id: string) =>
  w.ledger.changes.find(({ task }) => task === id).jobs.flatMap(({ result }) => result?.outcome.kind ?? []);

test.each([1, 2])('an error that one task meets while others are served is its own, with %i slots', (implementers) => {
  const others = ['T2', 'T3', 'T4', 'T5', 'T6', 'T7'];
  const w = world(['T1', ...others], { caps: { implementers } });
  const outcomes = { T1: error(), ...Object.fromEntries(others.map((id) => [id, ASKS])) };
  for (let tries = 0; tries < 30; tries++) turn(w, outcomes);
  expect(planned(w).waits.find(({ task }) => task === 'T1')).toMatchObject({
    reason: 'attempts',
    detail: expect.stringContaining('at capacity (4 times, while the harness drafter served other work)'),
  });
  expect(planned(w).actionItems.map(({ task }) => task)).toEqual(['T1', ...others]);
});

test.each([
  ['began before the outage', -MINUTE, 1],
  ['got through once during it', MINUTE, 2],
])('a run that %s does not make an outage the fault of a task', (_what, start, strikes) => {
  const w = world(['T1', 'T2']);
  turn(w, { T1: error() });
  const [job] = w.ledger.changes[1].jobs;
  job.started_at += start;
  w.jobs.set(job.id, { state: 'finished', result: { outcome: ASKS, ended_at: w.now + 2 * MINUTE, runs: job.agents } });
  for (let tries = 0; tries < 12; tries++) turn(w, { T1: error() });
  expect(new Set(endsOf(w, 'T1'))).toEqual(new Set(['unavailable']));
  expect(w.ledger.troubles.find(({ action }) => action === 'serve').count).toBe(strikes);
});

test('a harness that fails on the only task left is an action item that names the task', () => {
  const w = world(['T1']);
  for (let tries = 0; tries < 11; tries++) turn(w, { T1: error() });
  expect(turn(w, {}, 1000)).toMatchObject({
    stuck: true,
    actionItems: [{ message: expect.stringContaining('Only T1 has met this') }],
  });
});

test.each([[['T1']], [['T1', 'T2']]])(
  'the last tasks %j, which break a machine that passes the base, are blocked',
  (ids) => {
    const w = world(ids);
    for (let tries = 0; tries < 20; tries++)
      turn(w, { T1: error('machine'), T2: error('machine'), main: checked(true) });
    expect(planned(w).reasons).toEqual(Object.fromEntries(ids.map((id) => [id, 'attempts'])));
    expect(endsOf(w, 'T1').length).toBeLessThan(9);
  },
);

test('a disk with room for the base and none for a task is not the fault of the task', () => {
  const w = world(['T1']);
  const unavailable = { subject: 'machine', cause: 'crash' as const, detail: 'it is full', disk: true };
  for (let tries = 0; tries < 20; tries++)
    turn(w, { T1: { kind: 'unavailable', unavailable, edited: false }, main: checked(true) });
  expect(new Set(endsOf(w, 'T1'))).toEqual(new Set(['unavailable']));
});

test('jobs that keep dying block no task while those of the base die too, and do once those pass', () => {
  const w = world(['T1']);
  const lost: Outcome = { kind: 'lost' };
  for (let tries = 0; tries < 30; tries++) turn(w, { T1: lost, main: lost });
  expect(turn(w, { T1: lost, main: lost }, 1000)).toMatchObject({
    base: { state: 'green' },
    reasons: { T1: 'cooldown' },
    actionItems: [{ message: expect.stringContaining('out of memory') }],
  });
  for (let tries = 0; tries < 30; tries++) turn(w, { T1: lost, main: checked(true) });
  expect(planned(w).reasons).toEqual({ T1: 'attempts' });
});

test('a repair that failed in an outage is tested again once the base passes, and gets no fixer', () => {
  const w = world([], {}, { hosted: true });
  w.forge.base.ci = ci('pending');
  Object.assign(drafted(w, 'repair').verified({ pass: false }).change, { repairs: TIP, brief: 'Mend it' });
  addJob(w, w.ledger.baseJobs, { kind: 'check-base', sha: TIP, key: checksKey(w.config) }, checked(true)).started_at =
    NOW;
  expect(turn(w).does).toEqual(expect.arrayContaining(['verify repair']));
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

test("another task's pass does not vouch for the base, and a run that is awaited outlasts a merge", () => {
  const w = world();
  w.ledger.base.passed_at = NOW - HOUR;
  drafted(w).verified({ pass: false });
  drafted(w, 'T2');
  expect(turn(w, { T2: checked(true) }).does).toEqual(['verify T2', 'check-base']);
  moveBase(w);
  const next = turn(w);
  expect([next.reasons.T1, next.does.filter((action) => !action.endsWith('T2'))]).toEqual(['base-check', []]);
});

test('failures in an outage do not use up the reruns of a check', () => {
  const w = world();
  drafted(w).verified({ pass: false });
  w.ledger.base.mended_at = w.now += HOUR;
  for (let run = 0; run < 2; run++) expect(turn(w, { T1: checked(false) }).does).toEqual(['verify T1']);
  expect(turn(w).does).toEqual(['check-base']);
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
  expect(turn(w).does).toEqual(['rerun T1', 'rerun T2', 'watch']);
  expect(turn(w, {}, 1000).does).toEqual([]);
  const later = turn(w, {}, DAY);
  expect(later.does).toEqual(['rerun T1', 'rerun T2']);
  expect(later.actionItems).toMatchObject([{ message: expect.stringContaining('billing') }]);
  for (const pull of w.forge.pulls) pull.ci = ci('pass');
  expect(turn(w, {}, 1000).actionItems).toEqual([]);
});

test.each([
  ['is its own failure once the CI of another has run since', 'pass', ['fix T1']],
  ['is asked for again while no other has run', 'pending', ['rerun T1']],
] as const)('CI that never starts on one commit %s', (_what, other, then) => {
  const w = world([], {}, { hosted: true });
  const [own, sound] = ['T1', 'T2'].map((id) => drafted(w, id).verified().published().reviewed());
  sound.pull.draft = true;
  const run = (attempt: string) => {
    own.pull.ci = ci('pending', { checks: ['deploy'], unstarted: true, attempt });
    w.ledger.base.passed_at = w.now + HOUR;
    return turn(w).does.filter((action) => action.endsWith('T1'));
  };
  // The other's pass is from before the trouble.
  for (const attempt of ['1', '2', '3', '4']) expect(run(attempt)).toEqual(['rerun T1']);
  w.ledger.changes[1].pushed.at = w.now;
  sound.pull.ci = ci(other);
  // An outage may have ended after this run.
  expect(run('5')).toEqual(['rerun T1']);
  expect(run('6')).toEqual(then);
});

/** A change whose CI has failed twice, by a check that only the forge runs and that the base has passed. */
function failedOnlyInCi() {
  const w = world([], { checks: [] }, { hosted: true });
  const { pull, change, facts } = drafted(w).verified().published().reviewed();
  change.rerun = { sha: facts.head, attempt: '1', at: NOW, count: 1 };
  const show = (onBase?: { attempt: string; running: boolean }) =>
    (pull.ci = ci('fail', { checks: ['audit'], attempt: '2', onBase }));
  const tick = (after = 1000) => {
    const result = turn(w, {}, after);
    for (const action of result.actions) if (action.kind === 'rerun') recordResult(w.ledger, action, { kind: 'ok' }, w);
    return result;
  };
  show({ attempt: 'b1', running: false });
  expect(tick().actions).toContainEqual({ kind: 'rerun', task: 'T1', sha: TIP, attempt: 'b1' });
  expect(tick().reasons).toEqual({ T1: 'ci' });
  show({ attempt: 'b2', running: true });
  expect(tick(5 * MINUTE).reasons).toEqual({ T1: 'ci' });
  return { w, show, tick };
}

test('a failure that only CI has gets its fixer once the base has passed that check again', () => {
  const { show, tick } = failedOnlyInCi();
  show({ attempt: 'b2', running: false });
  expect(tick().does).toContain('fix T1');
});

test('a failure that only CI has, and the base has too, costs no fixer and is tried until it passes', () => {
  const { w, show, tick } = failedOnlyInCi();
  show();
  for (let run = 2; run < 8; run++) {
    w.forge.base.ci = ci('fail', { checks: ['audit'], attempt: `b${run}` });
    expect(tick(run === 2 ? MINUTE : HOUR).does).toContain('rerun');
    w.forge.base.ci = ci('pending', { checks: ['audit'] });
    expect(tick().reasons.T1).toBe(run === 2 ? 'ci' : 'base-red');
  }
  w.forge.base.ci = ci('pass');
  show({ attempt: 'b8', running: false });
  expect(tick().actions).toContainEqual(expect.objectContaining({ kind: 'rerun', task: 'T1', attempt: '2' }));
  expect(w.ledger.changes[0].jobs.map(({ work }) => work.kind)).not.toContain('fix');
});

/** T1 has merged with a green `audit`. CI then fails on the new tip, and again when it is rerun. */
function redAfterOurMerge(check: string) {
  const w = world([], { checks: [] }, { hosted: true });
  const { pull, change, facts } = drafted(w).verified().published().reviewed();
  pull.ci = ci('pass', { passed: ['audit'] });
  moveBase(w);
  Object.assign(change, { merging: facts.head, merged: { head: facts.head, commit: w.git.tip, at: NOW } });
  w.forge.base.ci = ci('pending');
  turn(w);
  w.forge.base.ci = ci('fail', { checks: [check], attempt: 'b2' });
  w.ledger.base.rerun = { sha: w.git.tip, attempt: 'b1', at: NOW, count: 1 };
  return w;
}

test.each([
  ['passed on its pull request is tried until it passes', 'audit', true],
  ['only the base runs is not run over and over', 'deploy', false],
])("where CI fails on the orchestrator's own merge, a check that %s", (_what, check, again) => {
  const w = redAfterOurMerge(check);
  expect(turn(w, {}, HOUR).does.includes('rerun')).toBe(again);
  expect(w.ledger.changes[0].brief.includes('If it is an outage')).toBe(again);
});

test('nor is one that fails on a tree with a push that slipped in, or beside a check that had not passed', () => {
  const slipped = redAfterOurMerge('audit');
  slipped.git.tree = sha('another tree');
  const further = redAfterOurMerge('audit');
  turn(further, {}, HOUR);
  further.forge.base.ci = ci('fail', { checks: ['audit', 'deploy'], attempt: 'b3' });
  for (const w of [slipped, further]) {
    expect(turn(w, {}, HOUR).does).not.toContain('rerun');
    expect(w.ledger.base.ci_passed).toBeUndefined();
  }
});

test.each([
  ['just as the base does gets no fixer', 'audit', 'attempts'],
  ['by a check of its own gets one', 'lint', undefined],
])('a repair that fails CI %s', (_what, check, reason) => {
  const w = redAfterOurMerge('audit');
  const { change, pull, facts } = drafted(w, 'repair').verified().published().reviewed();
  Object.assign(change, { repairs: w.git.tip, brief: '', rerun: { sha: facts.head, attempt: '1', at: NOW, count: 1 } });
  pull.ci = ci('fail', { checks: [check], attempt: '2' });
  const { does, reasons } = turn(w);
  expect([does.includes('fix repair'), reasons.repair]).toEqual([reason === undefined, reason]);
});

test('it is not put to the owner while the base is being rerun', () => {
  const w = redAfterOurMerge('audit');
  const { change, pull, facts } = drafted(w, 'repair').verified().published().reviewed();
  Object.assign(change, { repairs: w.git.tip, brief: '' });
  expect(turn(w).does).toContain('rerun');
  w.forge.base.ci = ci('pending', { checks: ['audit'] });
  w.ledger.changes[0].rerun = { sha: facts.head, attempt: '1', at: NOW, count: 1 };
  pull.ci = ci('fail', { checks: ['lint'], attempt: '2' });
  expect(turn(w, {}, MINUTE).reasons.repair).toBe('ci');
});

test('a later review is held to the earlier findings and to what has changed since', async () => {
  const w = world();
  const draft = drafted(w).verified().published();
  const told = () => earlierFindings('/nowhere', briefing(w.ledger, draft.change, draft.task));
  expect(await told()).toBeUndefined();
  draft.reviewed(false).fixed('review');
  const judged = draft.facts.head.slice(0, 7);
  draft.verified().reviewed(false).fixed('review');
  Object.assign(draft.change.jobs.find(({ work }) => work.kind === 'review').work, { sha: sha('first') });
  const words = await told();
  expect(words).toContain(`judge these findings, and what has been changed since ${judged}`);
  expect(words).toContain('blocks only if it is wrong or unsafe. Note anything else as a FOLLOW-UP');
  expect(words.match(/it is unwired/g)).toHaveLength(2);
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
