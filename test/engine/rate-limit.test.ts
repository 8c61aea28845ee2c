import { expect, test } from 'vitest';
import { HOUR, MINUTE } from '../../src/model/time.ts';
import { rateLimitEnd, type Trouble, withRateLimit } from '../../src/model/trouble.ts';

test('a limit with no stated end is waited out twice as long each time, up to an hour, and is forgotten after a calm', () => {
  const ledger = { troubles: [] as Trouble[] };
  const waitAt = (now: number, limit = { retryAt: now + MINUTE, unstated: true }) => {
    ledger.troubles = withRateLimit(ledger, limit, now);
    return rateLimitEnd(ledger, now)! - now;
  };
  let now = 0;
  const waits = Array.from({ length: 8 }, () => {
    const wait = waitAt(now);
    now += wait;
    return wait / MINUTE;
  });
  expect(waits).toEqual([1, 2, 4, 8, 16, 32, 60, 60]);
  expect(rateLimitEnd(ledger, now)).toBeUndefined();
  expect(waitAt(now, { retryAt: now + 5000, unstated: false })).toBe(5000);
  expect(waitAt(now + HOUR)).toBe(MINUTE);
});
