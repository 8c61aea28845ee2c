import { expect, test } from 'vitest';
import type { Ports } from '../../src/engine/ports.ts';
import { HOUR, MINUTE } from '../../src/model/time.ts';
import { apply } from '../../src/tick/apply.ts';
import { ci, drafted, mergeable, planned, sha, type TestWorld, world } from '../support/world.ts';

const red = (attempt: string) => ci('fail', { checks: ['test'], attempt });
const badGateway = () => Promise.reject(new Error('502'));
const ok = async () => {};

/** One tick, against a forge with these answers. Returns what it did, its watch aside. */
async function tick(w: TestWorld, forge = {}) {
  const merge = async () => ({ state: 'merged', commit: sha('merged') });
  const ports = {
    store: { save: ok, record: ok, hasPost: async () => false },
    runner: { start: ok, end: ok },
    repository: { fetch: ok },
    reporter: { describe: async () => ({}) },
    forge: { rerun: ok, setStatuses: ok, merge, ...forge },
  };
  const plan = planned(w);
  w.ledger = (await apply(ports as unknown as Ports, w, plan)).plan.ledger;
  return plan.does.filter((does) => !/^(watch|end-job)/.test(does));
}

function hosted(config = {}) {
  const w = world([], config, { hosted: true });
  return { w, change: mergeable(w) };
}

test('a rerun on the base is sent until the forge takes it, and its pass is a flake', async () => {
  const w = world([], { checks: [] }, { hosted: true });
  w.forge.base.ci = red('1');
  for (const rerun of [badGateway, badGateway, ok]) {
    expect(await tick(w, { rerun })).toEqual(['rerun']);
    w.now += rerun === ok ? MINUTE : 10 * MINUTE;
  }
  expect(await tick(w)).toEqual([]);
  w.forge.base.ci = ci('pass');
  await tick(w);
  expect(planned(w).ledger.flakes).toMatchObject([{ check: 'test', sha: w.git.tip }]);
});

test('a rerun that was recorded by a tick which then died is sent by the next', async () => {
  const { w, change } = hosted();
  change.pull.ci = red('1');
  w.ledger = planned(w).ledger;
  w.now += 10 * MINUTE;
  expect(await tick(w)).toEqual(['rerun T1']);
});

test('a forge that never takes a rerun is believed in the end', async () => {
  const { w, change } = hosted();
  change.pull.ci = red('1');
  for (let tries = 0; tries < 6; tries++, w.now += 10 * MINUTE)
    expect(await tick(w, { rerun: badGateway })).toEqual(['rerun T1']);
  expect(await tick(w)).toEqual(['fix T1']);
});

test('CI gets check_reruns, and gets them again when a fixer finds nothing to change', async () => {
  const { w, change } = hosted({ limits: { check_reruns: 2 } });
  const did = [];
  for (const attempt of ['1', '2', '3']) {
    change.pull.ci = red(attempt);
    did.push(...(await tick(w)));
  }
  expect(did).toEqual(['rerun T1', 'rerun T1', 'fix T1']);
  const result = { outcome: { kind: 'unchanged', summary: '' }, ended_at: w.now, runs: [] };
  w.jobs.set(w.ledger.changes[0].jobs.at(-1).id, { state: 'finished', result });
  expect(await tick(w)).toEqual(['rerun T1']);
});

test("an action item about CI has the lines that its fixer read in the forge's log", async () => {
  const { w, change } = hosted({ limits: { fix_rounds: 1, check_reruns: 0 } });
  change.pull.ci = red('1');
  await tick(w);
  const result = { outcome: { kind: 'failed', reason: '' }, ended_at: w.now, runs: [], output: '1 is not 2' };
  w.jobs.set(w.ledger.changes[0].jobs.at(-1).id, { state: 'finished', result });
  expect(planned(w).actionItems[0].message).toMatch(/^CI failed: test: .*1 is not 2/);
});

test('a status that cannot be posted does not keep a change from merging', async () => {
  const { w } = hosted();
  await tick(w, { setStatuses: badGateway });
  expect(w.ledger.finished).toMatchObject([{ task: 'T1', end: 'merged' }]);
});

test('statuses that keep failing block nothing, and one success clears their count', async () => {
  const w = world([], {}, { hosted: true });
  drafted(w).verified().published().reviewed().pull.ci = ci('pending');
  w.config.limits.ci_timeout = 24 * HOUR;
  for (let tries = 0; tries < 8; tries++, w.now += HOUR) await tick(w, { setStatuses: badGateway });
  expect(planned(w)).toMatchObject({ actionItems: [], ledger: { troubles: [{ action: 'statuses', count: 8 }] } });
  await tick(w);
  expect(w.ledger.troubles).toEqual([]);
});

test('a merge that is refused while its statuses are missing is tried again, and needs no owner', async () => {
  const { w } = hosted();
  await tick(w, { setStatuses: badGateway, merge: async () => ({ state: 'refused', reason: 'a status is expected' }) });
  expect(planned(w)).toMatchObject({ does: ['merge T1'], actionItems: [] });
});
