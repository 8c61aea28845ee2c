import { expect, test } from 'vitest';
import { allowanceItems } from '../../../src/engine/agents/action-items.ts';
import { describeSpend, spendOn } from '../../../src/engine/agents/spend.ts';
import { HOUR } from '../../../src/model/time.ts';
import { agent, configOf, DONE, NOW, scene } from './support.ts';

const sonnet = agent('implementer', 'sonnet');

test.each([{ usd: 5 }, { tokens: 2000 }])('a task that has spent %j waits for retry', (per_task) => {
  const { assign, change, start, end } = scene({ budget: { per_task } });
  end(start(sonnet), DONE, { usd: 2.5, tokens: 1000 });
  expect(assign('fix')).toEqual(['codex', 'sonnet']);
  end(start(sonnet), DONE, { usd: 2.5, tokens: 1000 });
  expect(assign('fix')).toMatchObject({ reason: 'budget', remedy: { verb: 'retry', task: 'T1' } });
  change.retryFrom = 2;
  expect(assign('fix')).toEqual(['codex', 'sonnet']);
});

test("a day's budget comes back at local midnight", () => {
  const { assign, context, start, end } = scene({ budget: { per_day: { usd: 5 } } });
  context.utcOffset = 13 * 60;
  end(start(sonnet), DONE, { usd: 6, tokens: 1500 });
  expect(spendOn(context.ledger.allowance, '2027-01-07')).toBe('$6.00, 2k tokens');
  expect(assign()).toEqual({
    reason: 'budget',
    detail: expect.stringContaining('$6.00 of $5.00'),
    until: NOW + 23 * HOUR,
  });
  context.now = NOW + 23 * HOUR;
  expect(assign()).toEqual(['sonnet']);
});

test.each([
  ['09:00-17:00', 0],
  ['22:00-07:00', 10],
  ['Tue 22:00-13:00', 0],
  ['Wed 08:00-12:00', 164],
  ['Sat-Sun', 60],
  ['Fri-Wed', 0],
  [['Sat-Sun', 'Mon-Fri 19:00-24:00'], 7],
])('on a Wednesday noon, the window %s opens in %d hours', (windows, hours) => {
  const expected = hours === 0 ? ['sonnet'] : { reason: 'budget', until: NOW + hours * HOUR };
  expect(scene({ budget: { windows } }).assign()).toMatchObject(expected);
});

test.each([
  { windows: 'nights' },
  { windows: '25:00-26:00' },
  { windows: 'Mon-Foo' },
  { windows: '' },
  { stop_at: '2027-02-30 10:00' },
  { stop_at: 'Sunday' },
  { weekly_ceiling: 90 },
  { per_day: 5 },
  { per_task: { usd: -1 } },
])('%j is refused', (budget) => {
  expect(() => configOf({ budget })).toThrow(/must be/);
});

test('after stop_at nothing starts, and the owner is told', () => {
  const { assign, context } = scene({ budget: { stop_at: '2027-01-06T13:00Z' } });
  expect([assign(), allowanceItems(context)]).toEqual([['sonnet'], []]);
  context.now += HOUR;
  expect([assign(), allowanceItems(context)]).toMatchObject([{ reason: 'budget' }, [{ stuck: true }]]);
});

test('the weekly ceiling holds for every model of one subscription, until its week ends', () => {
  const roles = { implementer: ['sonnet', 'opus'], reviewer: 'codex' };
  const { assign, context, start, end } = scene({ roles, budget: { weekly_ceiling: '90%' } });
  const resets_at = NOW + 30 * HOUR;
  end(start(sonnet), DONE, { weekly: { used: 0.89, resets_at } });
  expect(assign()).toEqual(['sonnet']);
  for (const used of [0.9, 0.895]) end(start(sonnet), DONE, { weekly: { used, resets_at } });
  expect([assign(), assign('review')]).toMatchObject([{ reason: 'budget', until: resets_at }, ['codex']]);
  context.now = resets_at;
  expect(assign()).toEqual(['sonnet']);
});

test.each([
  [[{ usd: 1.2, tokens: 340_000 }], '$1.20, 340k tokens'],
  [[{ tokens: 2_500_000 }], 'cost unknown, 2.5M tokens'],
  [[{ usd: 1, tokens: 500 }, {}], '$1.00 and 1 run of unknown cost, at least 500 tokens'],
  [[{}], 'unknown'],
])('%j is described as %s', (runs, text) => {
  expect(describeSpend(runs.map((run) => ({ ...sonnet, ...run })))).toBe(text);
});
