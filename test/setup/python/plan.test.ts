import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { plan } from '../../../src/engine/plan.ts';
import { emptyLedger, ledgerSchema } from '../../../src/model/ledger.ts';
import { planJson } from '../../../src/report/plan-json.ts';
import { readListedPulls } from '../../../src/setup/python/listed-pulls.ts';
import { offlineWorld, type PlannerInput } from '../../../src/setup/python/offline-world.ts';
import { readPythonLedger } from '../../../src/setup/python/python-ledger.ts';
import { takeOver } from '../../../src/setup/python/take-over.ts';
import { tempDir } from '../../support/temp.ts';

const now = Date.parse('2026-05-20T12:00:00Z');
const sha = (number: number) => String(number).repeat(40);
const checks = (conclusion: string, status = 'COMPLETED') => ({
  statusCheckRollup: [{ name: 'ci', status, conclusion }],
});
const pr = (number: number, more = {}) => ({
  number,
  title: `feat(pkg${number}): x`,
  headRefName: `feat/pkg${number}-x`,
  headRefOid: sha(number),
  mergeable: 'MERGEABLE',
  ...checks('SUCCESS'),
  ...more,
});
const passed = (number: number, more = {}) => ({ [number]: { head_sha: sha(number), hw_result: 'PASS', ...more } });

function saved(value: unknown) {
  const path = join(tempDir(), 'input.json');
  writeFileSync(path, typeof value === 'string' ? value : JSON.stringify(value));
  return path;
}

async function worldOf(prs: object[], ledger: object = {}, more: Partial<PlannerInput> = {}) {
  const [old, pulls] = [await readPythonLedger(saved(ledger)), await readListedPulls(saved(prs))];
  return offlineWorld({ old, pulls, order: '', eligible: [], inFlight: 0, gpuFree: true, now, ...more });
}

async function planned(...args: Parameters<typeof worldOf>) {
  const world = await worldOf(...args);
  return planJson({ world, plan: plan(world) });
}

test.each([
  [0, ['pkg9', 'pkg8']],
  [1, ['pkg9']],
  [5, []],
])('with %i in flight it dispatches %j, and never a package with a pull request', async (inFlight, dispatch) => {
  const prs = [pr(1), pr(2, { isDraft: true })];
  expect(await planned(prs, {}, { eligible: ['pkg1', 'pkg2', 'pkg9', 'pkg8', 'pkg7'], inFlight })).toMatchObject({
    dispatch,
  });
});

test.each([
  ['a pass at the head', {}, passed(1), { merges: [1], hw_dispatch: null }],
  ['a pass at a short SHA', {}, passed(1, { head_sha: '1111111' }), { merges: [], hw_dispatch: 1 }],
  ['a pass at an older head', {}, passed(1, { head_sha: sha(2) }), { merges: [], hw_dispatch: 1 }],
  [
    'PARTIAL',
    {},
    passed(1, { hw_result: 'PARTIAL', head_sha: '1111111' }),
    { hw_failed: [1], fixers: [{ kind: 'hardware' }] },
  ],
  [
    'a blocking review',
    {},
    passed(1, { last_action: 'indep_review:BLOCK' }),
    { merges: [], fixers: [{ kind: 'review' }] },
  ],
  ['only documents', { files: [{ path: 'docs/a.md' }] }, {}, { merges: [1] }],
  [
    'a protected file',
    { files: ['.github/workflows/ci.yml'] },
    passed(1),
    { merges: [], waits: [{ reason: 'protected' }] },
  ],
  ['running CI', checks('', 'IN_PROGRESS'), {}, { merges: [], hw_dispatch: null }],
  ['skipped CI', checks('SKIPPED'), passed(1), { merges: [], fixers: [] }],
  ['red CI', checks('FAILURE'), passed(1), { merges: [], fixers: [{ task: 'pkg1', pr: 1, kind: 'ci' }] }],
  ['a draft', { isDraft: true, ...checks('FAILURE') }, passed(1), { merges: [], fixers: [] }],
  [
    'being behind',
    { mergeStateStatus: 'BEHIND' },
    passed(1),
    { merges: [], fixers: [], actions: expect.arrayContaining([expect.objectContaining({ kind: 'update' })]) },
  ],
])('%s', async (_, more, ledger, expected) => {
  expect(await planned([pr(1, more)], ledger)).toMatchObject(expected);
});

test('a conflict is fixed before CI, and a fixer sent within the hour fills the cap', async () => {
  const prs = [pr(1, checks('FAILURE')), pr(2, { mergeable: 'CONFLICTING' })];
  const sent = (time: string) => ({
    2: { last_action: 'rebase_dispatched', last_action_ts: `2026-05-20T${time}:00Z` },
  });
  expect((await planned(prs, sent('10:30'))).fixers).toEqual([{ task: 'pkg2', pr: 2, kind: 'rebase' }]);
  expect((await planned(prs, sent('11:30'))).fixers).toEqual([]);
});

test("the hardware slot goes by section 2's order, when it is free, and one change merges at a time", async () => {
  expect((await planned([pr(1), pr(2)], {}, { order: '1. pkg2\n2. pkg1' })).hw_dispatch).toBe(2);
  expect((await planned([pr(1)], {}, { gpuFree: false })).hw_dispatch).toBeNull();
  expect((await planned([pr(1), pr(2), pr(3)], { ...passed(2), ...passed(3) })).merges).toEqual([2]);
});

test('import adopts what is open, trusts only a full SHA, and is safe to repeat', async () => {
  const world = { ...(await worldOf([pr(1), pr(2), pr(3), pr(4), pr(6)])), ledger: emptyLedger() };
  const old = await readPythonLedger(
    saved({
      ...passed(1),
      ...passed(2, { head_sha: '2222222' }),
      ...passed(3, { head_sha: sha(9) }),
      ...passed(5),
      impl_dispatches: { pkg4: { pr_number: 4 }, pkg7: { outcome: 'dispatched', ts: '' } },
      note: 'not an entry',
    }),
  );
  const { ledger, entries } = takeOver(world, old, 'anthropic');
  expect(entries.map(({ pr: number, task, adopted, hardware }) => [number, task, adopted, hardware])).toEqual([
    [1, 'pkg1', true, 'pass'],
    [2, 'pkg2', true, null],
    [3, 'pkg3', true, null],
    [5, null, false, null],
    [4, 'pkg4', true, null],
    [null, 'pkg7', false, null],
  ]);
  expect(ledger.changes.map(({ jobs }) => jobs.length)).toEqual([1, 0, 0, 0]);
  expect(ledgerSchema.parse(JSON.parse(JSON.stringify(ledger)))).toEqual(ledger);
  expect(takeOver({ ...world, ledger }, old, 'anthropic').ledger).toEqual(ledger);
  expect(() => takeOver({ ...world, forge: { unknown: 'offline', needsOwner: false } }, old, 'anthropic')).toThrow(
    /nothing was imported/,
  );
});

test.each([
  ['', /not valid JSON/],
  ['[]', /the top level/],
  ['{"7": {"head_sha": 5}}', /7.head_sha/],
  [JSON.stringify(emptyLedger()), /own ledger/],
])('the ledger %j is refused', async (text, message) => {
  await expect(readPythonLedger(saved(text))).rejects.toThrow(message);
});
