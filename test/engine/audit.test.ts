import { expect, test } from 'vitest';
import { fixesOf } from '../../src/engine/gates/audit.ts';
import { jobSpec } from '../../src/engine/dispatch/job-spec.ts';
import { why } from '../../src/engine/explain/why.ts';
import { auditGate } from '../../src/engine/gates/audit.ts';
import { statusesOf } from '../../src/engine/gates/table.ts';
import type { AuditAnswer } from '../../src/model/audit.ts';
import { describeChange } from '../../src/report/describe-change.ts';
import { standupData } from '../../src/report/standup/data.ts';
import { guardedIn } from '../../src/engine/explain/reading.ts';
import { drafted, moveBase, planned, task, world } from '../support/world.ts';

const ASKS = { audit: { answers: [], runs: ['can-fail' as const] } };
const finding = (question: AuditAnswer['question'], rest = {}): AuditAnswer => ({
  question,
  result: 'finding',
  files: ['a.test.js', 'b.test.js'],
  detail: 'a detail',
  ...rest,
});

function audited(answers: AuditAnswer[], w = world(), change = drafted(w)) {
  const work = { kind: 'audit' as const, sha: change.facts.head, key: auditGate.key(w.config, change.task) };
  return { w, change: change.verified(ASKS).job(work, { kind: 'audited', answers }) };
}

test('an audit with nothing to run costs no job, and one with something comes before the push and before a hold', () => {
  const w = world();
  const change = drafted(w).verified({
    audit: { answers: [{ question: 'can-fail', result: 'absent', files: [] }], runs: [] },
  });
  expect(planned(w).does).toEqual(['publish T1']);
  change.verified({ ...ASKS, files: ['LICENSE'] });
  expect(planned(w).does[0]).toBe('audit T1');
});

test("it carries over the orchestrator's update, but not a fix or other checks", () => {
  const { w, change } = audited([]);
  moveBase(w);
  change.published().reviewed().updated().verified(ASKS).published();
  expect(planned(w).does).toEqual(['merge T1']);
  w.config.checks = ['make test'];
  change.verified(ASKS);
  expect(planned(w).does[0]).toBe('audit T1');
  audited([], w, change).change.fixed().verified(ASKS);
  expect(planned(w).does[0]).toBe('audit T1');
});

test.each([
  [[finding('blunted')], {}],
  [[finding('rewritten', { byFixer: true })], {}],
  [[finding('replay', { bent: 'case' })], {}],
  [[finding('rewritten'), finding('can-fail')], { changed_tests: 'hold' }],
])('%j waits for approve', (answers, audit) => {
  const { w, change } = audited(answers, world([], { audit }));
  change.explained().reviewed();
  expect(planned(w)).toMatchObject({ does: [], actionItems: [{ command: expect.stringContaining('approve T1') }] });
  // The dashboard shows these before its Approve button.
  expect(['a.test.js', 'a.js'].filter(guardedIn({ world: w, plan: planned(w) }, change.change))).toEqual(['a.test.js']);
  change.change.approved.push(change.facts.head);
  expect(planned(w).does).toEqual(['publish T1']);
});

test('a lost test gets a free round and a review, and then the owner sees the reason and the verdict', () => {
  const w = world([], { limits: { fix_rounds: 1 } });
  const change = drafted(w).fixed();
  change.verified({ audit: { answers: [finding('lost', { detail: '2 assertions' })], runs: [] } });
  expect(planned(w).ledger.changes[0].jobs.at(-1).work).toMatchObject({ kind: 'fix', failure: { held: true } });
  change.explained('The feature is gone.');
  expect(planned(w).does).toEqual(['review T1']);
  change.reviewed();
  expect(planned(w).waits).toMatchObject([
    { reason: 'protected', detail: expect.stringMatching(/removes 2 assertions.*The feature is gone.*signed off/) },
  ]);
});

test("a change that also edits agents' instructions is shown to no reviewer before the owner", () => {
  const w = world();
  drafted(w)
    .verified({ files: ['AGENTS.md'], skips: ['a.test.js'] })
    .explained();
  expect(planned(w)).toMatchObject({ does: [], reasons: { T1: 'protected' } });
});

test('rewritten expectations go on to a reviewer, even in a hardware task, and everyone is told', async () => {
  const words = 'rewrites what 2 existing tests expect';
  const { w, change } = audited(
    [finding('rewritten', { output: 'expected 1' })],
    world([task('T1', { hardware: true })], { hardware: { command: 'rig' } }),
  );
  const { head } = change.published().facts;
  const plan = planned(w);
  expect(plan.does).toEqual(['review T1']);
  expect(jobSpec(w, plan.ledger, plan.ledger.changes[0].jobs.at(-1)).assignment.audited).toMatchObject([
    { output: 'expected 1' },
  ]);
  expect(why({ world: w, plan }, 'T1')[0].audit).toContain(words);
  expect(standupData({ world: w, plan }, []).inFlight.entries[0].detail).toContain(words);
  const { pullRequest, commit } = await describeChange(change.change, change.task, head, {
    root: '',
    config: { ci: 'none', commit: { style: 'plain', sign_off: false } },
    hosted: false,
  });
  expect([pullRequest, commit]).toEqual([expect.stringContaining(words), expect.stringContaining(words)]);
  expect(statusesOf({ ...change, head }, w.config)).toContainEqual({
    name: 'audit',
    state: 'success',
    description: expect.stringContaining(words),
  });
});

test.each(['can-fail', 'planted'] as const)('tests that cannot fail (%s) get one fixer, and then stand', (question) => {
  const { w, change } = audited([finding(question)]);
  const { ledger, does } = planned(w);
  const { work, agents } = ledger.changes[0].jobs.at(-1);
  expect([does, agents.map(({ role }) => role)]).toEqual([['fix T1'], ['fixer']]);
  change.job(work, { kind: 'unchanged', summary: 'It is a refactoring.' });
  expect(planned(w).does).toEqual(['publish T1']);
});

test("a fixer's span names the last head that passed before it, or else the draft", () => {
  const { change, facts, ...play } = drafted(world());
  const draft = facts.head;
  play.verified({ pass: false }).fixed().verified();
  const passed = facts.head;
  play.fixed().verified({ pass: false }).fixed();
  expect(fixesOf(change, facts.head).map(({ lastWhole }) => lastWhole)).toEqual([draft, passed, passed]);
});

test('with no fix round left they stand at once', () => {
  expect(planned(audited([finding('can-fail')], world([], { limits: { fix_rounds: 0 } })).w).does).toEqual([
    'publish T1',
  ]);
});

test('switching the audit off lifts its holds', () => {
  const { w, change } = audited([finding('blunted')]);
  w.config.audit.enabled = false;
  expect(planned(w).does).toEqual(['verify T1']);
  change.verified();
  expect(planned(w).does).toEqual(['publish T1']);
});

test.each([
  [undefined, false],
  [true, true],
])('with the audit off, a hardware task with editsJudge %s is reviewed: %s', (editsJudge, reviewed) => {
  const w = world([task('T1', { hardware: true })], { audit: { enabled: false }, hardware: { command: 'make bench' } });
  drafted(w).verified({ editsJudge }).published();
  expect(planned(w).does).toEqual([reviewed ? 'review T1' : 'hardware T1']);
});
