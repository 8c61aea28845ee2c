import { expect, test } from 'vitest';
import { forecast } from '../../src/engine/forecast/forecast.ts';
import { timeAtWork } from '../../src/engine/forecast/timing.ts';
import { plan } from '../../src/engine/plan.ts';
import type { Job } from '../../src/model/job.ts';
import type { Timing } from '../../src/model/ledger.ts';
import { DAY, HOUR, MINUTE } from '../../src/model/time.ts';
import { forecastLines } from '../../src/report/forecast-words.ts';
import { statusJson } from '../../src/report/plan-json.ts';
import { drafted, NOW, task, type TestWorld, world } from '../support/world.ts';
import { say } from './owner/support.ts';

const ids = (count: number) => Array.from({ length: count }, (_, index) => `T${index + 1}`);
const chain = (count: number) => ids(count).map((id, index) => task(id, { dependsOn: index ? [`T${index}`] : [] }));
const viewOf = (w: TestWorld) => ({ world: w, plan: plan(w) });
const hoursLeft = (w: TestWorld) => (forecast(viewOf(w)).finish!.likely - NOW) / HOUR;

function withHistory(
  w: TestWorld,
  { merges = 3, took = [HOUR, 0, 0, 0] as Timing, spent = { usd: 2 } as object } = {},
) {
  for (const id of ids(merges)) {
    const runs = [{ role: 'implementer' as const, alias: 'drafter', lineage: 'qwen', ...spent }];
    w.ledger.finished.push({ task: `old-${id}`, title: id, end: 'merged', at: NOW, evidence: [], runs, took });
  }
  return w;
}

test('it is unknown until three tasks have merged', () => {
  const view = viewOf(withHistory(world(ids(4)), { merges: 2 }));
  expect(forecastLines(view)).toEqual({
    finish: 'unknown until 3 tasks have merged',
    cost: '$4.00 so far, unknown in all',
  });
  expect(statusJson(view)).toMatchObject({
    forecast: { left: 4, earliest: null, likely: null, latest: null },
    spend: { usd: { so_far: 4, expected: null }, tokens: { so_far: null } },
  });
});

test.each([
  ['the slots', ids(6), {}, [HOUR, 0, 0, 0], 3],
  ['a chain without stacks', chain(6), { merge: { stack: 0 } }, [HOUR, HOUR, 0, HOUR], 18],
  ['the work on a stacked chain, and one landing', chain(6), {}, [HOUR, HOUR, 0, HOUR], 13],
  ['the landings of a stacked chain', chain(6), {}, [HOUR, 0, 0, 3 * HOUR], 19],

  ['the queue', ids(6), { caps: { implementers: 6 }, merge: { train: 1 } }, [HOUR, 0, HOUR, 0], 7],
  ['one run of the gates in a train', ids(6), { caps: { implementers: 6 } }, [HOUR, 0, HOUR, 0], 2],
  ['caps.open', ids(6), { caps: { open: 1 } }, [HOUR, HOUR, 0, 0], 12],
])('the time is bound by %s', (_, tasks, config, took, hours) => {
  expect(hoursLeft(withHistory(world(tasks, config), { took: took as Timing }))).toBe(hours);
});

test('work that is under way counts for what is left of it, and work that can never start not at all', () => {
  const w = withHistory(world([task('S', { status: 'skipped' }), task('T2', { dependsOn: ['S'] })]), {
    took: [HOUR, HOUR, HOUR, 0],
  });
  drafted(w).verified().published().reviewed();
  expect([hoursLeft(w), forecast(viewOf(w)).left]).toEqual([1, 1]);
});

test('a task that can never start is not called finished', () => {
  const w = world([task('S', { status: 'skipped' }), task('T2', { dependsOn: ['S'] })]);
  expect(forecastLines(viewOf(w)).finish).toMatch(/^unknown, since what is left comes after a skipped task/);
  expect(forecastLines(viewOf(world([task('S', { status: 'skipped' })]))).finish).toBe('no task is left to do');
});

test('more history narrows the range, and the words say what it rests on', () => {
  const width = (merges: number) => {
    const { low, high } = forecast(viewOf(withHistory(world(ids(6)), { merges }))).finish!;
    return high - low;
  };
  expect(width(30)).toBeLessThan(width(3) / 2);
  const w = withHistory(world(ids(6)), { merges: 30 });
  w.ledger.mode = 'paused';
  expect(forecastLines(viewOf(w))).toEqual({
    finish: expect.stringMatching(/^in 2h 20m to 3h 40m, around \w+ \d\d:\d\d, if work goes on now$/),
    cost: '$60.00 so far, $69.62 to $74.97 in all',
  });
});

test('a hold and a remote that is out of reach are among what it rests on', () => {
  const w = withHistory(world(chain(3)));
  w.ledger.decisions.push({ task: 'T3', held: true, notes: [] });
  w.ledger.unfetched = 'it is gone';
  expect(forecastLines(viewOf(w)).finish).toMatch(/if work goes on now and you unblock 1 task now$/);
});

test.each([
  [{ tokens: 1000 }, /^3k tokens so far, 4k tokens to 7k tokens in all$/],
  [{}, /^unknown/],
])('a harness that reports %o is never taken to be free', (spent, words) => {
  expect(forecastLines(viewOf(withHistory(world(ids(2)), { spent }))).cost).toMatch(words);
});

test('a merge keeps its four times, without its wait behind another', () => {
  const w = withHistory(world(), { merges: 1 });
  const { change, facts } = drafted(w).verified().published().reviewed();
  const minutes = [
    [-60, -21],
    [-20, -15],
    [-15, -10],
  ];
  for (const [index, job] of change.jobs.entries())
    [job.started_at, job.result!.ended_at] = minutes[index].map((offset) => NOW + offset * MINUTE);
  Object.assign(change, {
    started_at: NOW - HOUR,
    queued_at: NOW - 9 * MINUTE,
    merged: { head: facts.head, at: NOW + MINUTE },
  });
  expect(plan(w).ledger.finished.at(-1)!.took).toEqual([40 * MINUTE, 10 * MINUTE, MINUTE, MINUTE]);
});

/** An owner who has approved at 09:00 and at 18:00, whatever had come since. It is noon. */
function withOwner(w: TestWorld) {
  const waits = [
    [-42, -27],
    [-27, -18],
    [-18, -3],
  ];
  for (const [index, [since, until]] of waits.entries())
    w.ledger.finished[index].approval_wait = { since: NOW + since * HOUR + MINUTE, until: NOW + until * HOUR };
  return w;
}

test.each([
  ['one task at each', 0, 30],
  ['two at each', 1, 21],
  ['all at the first', 8, 6],
])("a chain of three that needs approvals ends with one of the owner's sittings: %s", (_, stack, hours) => {
  const w = withOwner(withHistory(world(chain(3), { merge: { auto: false, stack } })));
  expect(hoursLeft(w)).toBe(hours);
  expect(forecastLines(viewOf(w)).finish).toMatch(/if you approve at your usual hours$/);
});

test('where changes have been sent back, the rest are taken to miss a sitting as often', () => {
  const w = withOwner(withHistory(world(['T1'], { merge: { auto: false } })));
  expect(hoursLeft(w)).toBe(6);
  for (const { approval_wait } of w.ledger.finished.slice(0, 3)) approval_wait!.revised = true;
  expect(hoursLeft(w)).toBe(21);
});

test('an approval records that its change was sent back first', () => {
  const w = world([], { merge: { auto: false } });
  const change = drafted(w).verified().published().reviewed();
  change.change.requests = [{ text: 'do more', after: change.change.jobs.length }];
  change.fixed().verified().reviewed().published();
  change.change.jobs.find(({ work }) => work.kind === 'fix')!.work.failure.request = 'request-1';
  say(w, 'approve');
  expect(w.ledger.changes[0].approval_wait).toMatchObject({ revised: true });
});

test('slower work that would miss a sitting widens the range to the next one', () => {
  const w = withOwner(withHistory(world(chain(5), { merge: { auto: false } })));
  const { likely, high } = forecast(viewOf(w)).finish!;
  expect([likely - NOW, high - NOW]).toEqual([6 * HOUR, 21 * HOUR]);
});

test('at an hour at which no change has waited before, the range allows for an owner who is there', () => {
  const w = withHistory(world(['T1'], { merge: { auto: false } }));
  w.ledger.finished[0].approval_wait = { since: NOW - 17 * HOUR, until: NOW - 3 * HOUR };
  const { low, likely } = forecast(viewOf(w)).finish!;
  expect(low - NOW).toBeLessThan(HOUR);
  expect(likely - NOW).toBe(15 * HOUR);
});

test('open changes that took longer than the merged ones count too, since short tasks merge first', () => {
  const w = withHistory(world(ids(20), { caps: { implementers: 1 } }), { took: [10 * MINUTE, 0, 0, 0] });
  const before = hoursLeft(w);
  const { change } = drafted(w, 'long').verified();
  change.started_at = change.jobs[0].started_at = NOW - 90 * MINUTE;
  expect(hoursLeft(w) / before).toBeCloseTo(3, 0);
});

test('until the owner has approved anything, the words say that no wait for that is counted', () => {
  const w = withHistory(world(chain(3), { merge: { auto: false } }));
  expect([hoursLeft(w), forecastLines(viewOf(w)).finish]).toEqual([3, expect.stringMatching(/approve at once$/)]);
});

test('an approval is kept with the time since the review, and that wait is not taken for work', () => {
  const w = world([], { merge: { auto: false } });
  const { change, facts } = drafted(w).verified().published().reviewed();
  const reviewed = change.jobs.at(-1)!.result!.ended_at;
  w.now += DAY;
  say(w, 'approve');
  Object.assign(change, { queued_at: w.now, merged: { head: facts.head, at: w.now } });
  const { took, approval_wait } = plan(w).ledger.finished.at(-1)!;
  expect([took![3], approval_wait]).toEqual([0, { since: reviewed, until: w.now }]);
});

test('a weekend of waiting for the owner does not count as work', () => {
  const job = (from: number) => ({ started_at: from, result: { ended_at: from + HOUR } }) as Job;
  expect(timeAtWork([job(0), job(2 * DAY)], 0, 2 * DAY + HOUR, world())).toBe(2 * HOUR + 10 * MINUTE);
});

test('a chain of 10,000 tasks is forecast', () => {
  expect(hoursLeft(withHistory(world(chain(10_000))))).toBe(10_000);
});

test('action items come in the order of the work that they hold up', () => {
  const problem = 'its status is doubtful';
  const w = world([
    task('A', { problem }),
    task('B', { problem }),
    task('C', { dependsOn: ['B'] }),
    task('D', { dependsOn: ['B', 'C'] }),
  ]);
  w.ledger.mode = 'draining';
  expect(plan(w).actionItems.map((item) => [item.task, item.holds_up])).toEqual([
    [undefined, undefined],
    ['B', 2],
    ['A', undefined],
  ]);
});
