// The fixture was filled in by hand, and passed the schema of the release that wrote version 2.
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { plan } from '../../src/engine/plan.ts';
import { statePath } from '../../src/os/state-folder.ts';
import { loadLedger, saveLedger } from '../../src/store/ledger-file.ts';
import { tempDir } from '../support/temp.ts';
import { world } from '../support/world.ts';

const AT = 1798219580000;
const rerunOf = (digit: string) => `${digit.repeat(40)} 7`;

async function opened() {
  const root = tempDir();
  cpSync(join(import.meta.dirname, '../fixtures/v2/ledger-failures.json'), statePath(root, 'ledger.json'));
  await saveLedger(root, await loadLedger(root));
  return { ledger: await loadLedger(root), text: readFileSync(statePath(root, 'ledger.json'), 'utf8') };
}

test("each of version 2's slots becomes a trouble, with its count and what was left of its pause", async () => {
  const { ledger, text } = await opened();
  const rows = ledger.troubles.map(({ action, subject, cause, count, until }) => [
    action,
    subject,
    cause,
    count,
    (until - AT) / 1000,
  ]);
  expect(rows).toEqual([
    ['job', 'harness:drafter', 'login', 3, 240],
    ['publish', 'T1', 'push-denied', 9, 1280],
    ['statuses', 'T1', 'unknown', 8, 1280],
    ['ask', '00001-implement-a', 'unknown', 2, 5],
    ['publish-candidate', 'orchestrator/_train-T1-00002-b', 'unknown', 4, 80],
    ['rerun', rerunOf('b'), 'unknown', 3, 20],
    ['rerun', rerunOf('c'), 'unknown', 1, 0],
    ['merge', 'T2', 'own-push-denied', 6, 1280],
    ['merge', 'T3', 'refused', 1, 0],
    ['merge', 'T4', 'conflict', 1, 0],
    ['merge', 'T6', 'unknown', 2, 5],
    ['dequeue', 'T7', 'unknown', 2, 5],
    ['collect', 'orchestrator/T8', 'unknown', 6, 1280],
    ['record-done', 'T8', 'unknown', 5, 320],
    ['discard', 'orchestrator/_train-T8-00003-c', 'unknown', 2, 5],
    ['rerun', rerunOf('a'), 'unknown', 2, 5],
  ]);
  expect(ledger.troubles).toContainEqual(
    expect.objectContaining({ detail: 'A rule forbids it.', sha: 'd'.repeat(40) }),
  );
  expect(ledger.changes.filter(({ enqueued }) => enqueued).map(({ task }) => task)).toEqual(['T5', 'T6']);
  expect(ledger.allowance).toEqual({});
  expect(text).not.toMatch(/lastFailure|statusFailure|cooldowns/);
});

test('a plan goes on from those troubles, and forgets them once their subjects are gone', async () => {
  const { ledger } = await opened();
  const w = { ...world(['T1', 'T2', 'T3', 'T4', 'T5', 'T6', 'T7']), ledger, now: AT };
  const planned = plan(w);
  expect(planned.ledger.troubles).toEqual(ledger.troubles);
  expect(planned.actionItems.map(({ command }) => command)).toEqual([
    'orchestrator harness test drafter',
    'orchestrator resume --only push',
    'orchestrator retry T2',
  ]);
  const emptied = { ...ledger, changes: [], finished: [], train: undefined, base: { green: [], red: [] } };
  expect(plan({ ...w, ledger: emptied }).ledger.troubles).toMatchObject([{ action: 'job' }]);
});

test('a pull request that has no title on record gets the one that it was given', async () => {
  const { ledger } = await opened();
  expect(ledger.changes.flatMap(({ titled }) => titled ?? [])).toEqual(['T3: Title of T3', 'feat: four']);
});
