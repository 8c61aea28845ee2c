// Every release must open these files. The ledgers come from real runs of version 1, and are never generated again.
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { plan } from '../../src/engine/plan.ts';
import { CONFIG_PATH } from '../../src/config/location.ts';
import { MINUTE } from '../../src/model/time.ts';
import { statePath } from '../../src/os/state-folder.ts';
import { loadConfig } from '../../src/store/config/config-file.ts';
import { loadLedger, saveLedger } from '../../src/store/ledger-file.ts';
import { tempDir } from '../support/temp.ts';
import { task, world } from '../support/world.ts';

const fixture = (name: string) => join(import.meta.dirname, '../fixtures/v1', name);

/** The fixture with the keys that version 2 renames and the failures that version 3 moves, and nothing else changed. */
function inVersion3(name: string) {
  const names = { chores: 'baseJobs', fingerprint: 'key', forgiven: 'retryFrom' };
  const text = readFileSync(fixture(name), 'utf8');
  const old = JSON.parse(
    Object.entries(names).reduce((sofar, [was, now]) => sofar.replaceAll(`"${was}`, `"${now}`), text),
  );
  const { cooldowns: troubles, misfires: _breaker, ...allowance } = old.allowance;
  const changes = old.changes.map(({ snag, ...change }) => {
    const { kind: cause, message: detail, ...rest } = snag ?? {};
    if (snag) troubles.push({ action: 'merge', subject: change.task, cause, detail, until: snag.at, ...rest });
    return change.pr && !change.adopted ? { ...change, titled: `${change.task}: ${change.title}` } : change;
  });
  return { ...old, version: 3, allowance, changes, troubles };
}

test('a version 1 ledger opens, saves and plans with nothing of it lost', async () => {
  const root = tempDir();
  cpSync(fixture('ledger.json'), statePath(root, 'ledger.json'));
  await saveLedger(root, await loadLedger(root));
  const ledger = await loadLedger(root);
  expect(ledger).toMatchObject(inVersion3('ledger.json'));

  const { waits, tasks } = plan({ ...world([task('T1', { title: 'Merge plainly' }), 'T4', 'T6', 'T8', 'T9']), ledger });
  const reasons = Object.fromEntries(waits.map(({ task, reason }) => [task, reason]));
  expect(reasons).toMatchObject({ T1: 'reopened', T4: 'agent-blocked', T8: 'running', T9: 'draining' });
  expect(tasks.find(({ id }) => id === 'T6')?.state).toBe('skipped');
});

test.for(['ledger-hosted.json', 'ledger-lease.json', 'ledger-runner.json'])(
  '%s opens and saves with nothing lost',
  async (name) => {
    const root = tempDir();
    cpSync(fixture(name), statePath(root, 'ledger.json'));
    await saveLedger(root, await loadLedger(root));
    expect(await loadLedger(root)).toEqual(inVersion3(name));
  },
);

test('a version 1 config opens and means what it meant', async () => {
  const root = tempDir();
  cpSync(fixture('config.yaml'), join(root, CONFIG_PATH));
  expect(await loadConfig(root)).toMatchObject({
    interval: 10 * MINUTE,
    roadmap: [{ path: 'ROADMAP.md' }, { path: 'docs/plan.md', format: 'report' }],
    checks: ['npm test', ['node', 'check.mjs']],
    hardware: { timeout: 90 * MINUTE, runner: 'rack' },
    roles: { implementer: ['drafter', 'small'], reviewer: ['second', 'third'] },
    budget: { weekly_ceiling: 0.9 },
  });
});
