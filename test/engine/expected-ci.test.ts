import { expect, test } from 'vitest';
import { evidenceInWords } from '../../src/engine/gates/table.ts';
import { MINUTE } from '../../src/model/time.ts';
import type { CiPlan } from '../../src/model/workflows.ts';
import { ci, drafted, moveBase, planned, world } from '../support/world.ts';

const [SCAN, TEST] = [{ name: 'scan' }, { name: 'test', workflow: 'CI' }];
const plan = (rest: Partial<CiPlan> = {}): CiPlan => ({
  key: 'a',
  workflows: [],
  others: false,
  leftOut: false,
  ...rest,
});
const workflow = (promised: boolean) => ({ workflows: [{ names: ['CI'], jobs: ['test'], promised }] });

function published(ciPlan: CiPlan, appeared: Array<{ name: string }>) {
  const w = world([], {}, { hosted: true });
  const change = drafted(w).verified({ ci: ciPlan }).published().reviewed();
  change.pull.ci = ci(appeared.length > 0 ? 'pass' : 'silent', { appeared });
  return { w, change };
}

test('a head is not green before a workflow that it promises has appeared, and the owner hears if it never does', () => {
  const { w, change } = published(plan(workflow(true)), [SCAN]);
  expect(planned(w).waits).toMatchObject([{ reason: 'ci', detail: 'waiting for CI to start: CI' }]);
  w.now += 61 * MINUTE;
  expect(planned(w).actionItems[0].message).toContain('name the checks to wait for');
  change.pull.ci.appeared.push(TEST);
  expect(planned(w).does).toEqual(['merge T1']);
});

test('beside another CI service, a workflow that never starts is given up', () => {
  const { w } = published(plan({ ...workflow(true), others: true }), [SCAN]);
  expect(planned(w).reasons).toEqual({ T1: 'ci' });
  w.now += 5 * MINUTE;
  expect(planned(w).does).toEqual(['merge T1']);
});

test.each([
  ['is awaited', plan(), plan(), false],
  ["is forgotten when the CI's settings have changed", plan(), plan({ key: 'b' }), true],
  ['is not awaited if its workflow does not run for each head', plan(workflow(false)), plan(workflow(false)), true],
])("an earlier head's check %s", (_, first, second, merges) => {
  const { w, change } = published(first, [SCAN, TEST]);
  change.change.ci_seen = planned(w).ledger.changes[0].ci_seen;
  moveBase(w);
  change.updated().verified({ ci: second }).published();
  change.pull.ci = ci('pass', { appeared: [SCAN] });
  expect(planned(w).does.includes('merge T1')).toBe(merges);
});

test("a job that a later head's pipeline leaves out is awaited, and the owner hears how to bring it back", () => {
  const [lint, unit] = ['lint', 'unit'].map((name) => ({ name, workflow: 'CI', byName: true }));
  const pipeline = plan({ ...workflow(true), others: true });
  const { w, change } = published(pipeline, [lint, unit]);
  change.change.ci_seen = planned(w).ledger.changes[0].ci_seen;
  moveBase(w);
  change.updated().verified({ ci: pipeline }).published();
  change.pull.ci = ci('pass', { appeared: [lint] });
  expect(planned(w).waits).toMatchObject([{ reason: 'ci', detail: 'waiting for CI to start: unit' }]);
  w.now += 61 * MINUTE;
  expect(planned(w).actionItems[0].message).toContain('compare_to');
  change.pull.ci.appeared.push(unit);
  expect(planned(w).does).toEqual(['merge T1']);
});

test("a change that the workflows' filters leave out merges on its local checks, and claims no CI", () => {
  const { w, change } = published(plan({ ...workflow(false), leftOut: true }), []);
  const { does, ledger } = planned(w);
  expect(does).toEqual(['merge T1']);
  expect(evidenceInWords(ledger.changes[0], change.facts.head, true)).toContain('no workflow runs for these files');
});
