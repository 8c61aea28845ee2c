import { expect, test } from 'vitest';
import { MINUTE } from '../../src/model/time.ts';
import { everyInterval } from '../../src/tick/run-loop.ts';

const START = Date.UTC(2030, 0, 1, 23, 7);
const dueAt = (interval: number, minutes: number[]) => {
  const isDue = everyInterval(START);
  return minutes.filter((minute) => isDue(interval * MINUTE, START + minute * MINUTE));
};

test.each([7, 45, 90, 25 * 60])('an interval of %i minutes is kept across hours and days', (interval) => {
  const eachMinute = Array.from({ length: 4 * interval + 1 }, (_, minute) => minute);
  expect(dueAt(interval, eachMinute)).toEqual([interval, 2 * interval, 3 * interval, 4 * interval]);
});

test('a sleep is made up for once, and a clock that is set back stops nothing', () => {
  expect(dueAt(10, [95, 96, 99, 100])).toEqual([95, 100]);
  expect(dueAt(10, [-600, -599, -590])).toEqual([-600, -590]);
});
