import * as z from 'zod';
import { listOf, shareSchema } from '../values.ts';

/** Opens on each of `days` (0 is Sunday), `from` minutes after local midnight, for `minutes`. */
interface TimeWindow {
  days: number[];
  from: number;
  minutes: number;
}

const DAYS = ['sun', 'mon', 'tue', 'wed', 'thu', 'fri', 'sat'];
const DAY_MINUTES = 1440;
const AMOUNT_HINT = 'must be like { usd: 5 } or { tokens: 2000000 }.';
const WINDOW_HINT = 'must be local hours, such as 22:00-07:00, Sat-Sun or Mon-Fri 19:00-23:30.';
const TIME_HINT = 'must be a date and a time, such as 2027-01-03 18:00 (local) or 2027-01-03T18:00:00Z.';

const positive = z.number('must be a number.').positive('must be more than 0.').optional();
export type Amount = NonNullable<z.infer<typeof amount>>;
const amount = z
  .strictObject(
    { usd: positive, tokens: positive },
    { error: ({ code }) => (code === 'invalid_type' ? AMOUNT_HINT : undefined) },
  )
  .optional();

const window = z.string(WINDOW_HINT).transform((text, context) => {
  const parsed = parseWindow(text);
  if (parsed === undefined) context.addIssue({ code: 'custom', message: WINDOW_HINT });
  return parsed ?? z.NEVER;
});

const moment = z
  .string(TIME_HINT)
  .transform((text) => text.replace(' ', 'T').replace(/(T\d\d:\d\d)(?!:)/, '$1:00'))
  .pipe(z.iso.datetime({ local: true, offset: true, error: TIME_HINT }))
  .transform((text) => Date.parse(text));

export const budgetSchema = z
  .strictObject({
    per_task: amount,
    per_day: amount,
    /** When agents may start. None means always. */
    windows: listOf(window).default([]),
    /** Epoch milliseconds. */
    stop_at: moment.optional(),
    /** The share of a subscription's weekly allowance, from 0 to 1, at which its harnesses stop. */
    weekly_ceiling: shareSchema.optional(),
    /** Whether a subscription that is used up may run on into paid usage. */
    extra_usage: z.boolean().default(false),
  })
  .prefault({});

function parseWindow(text: string): TimeWindow | undefined {
  const match = /^(?=.)(?:([a-z]{3})(?:-([a-z]{3}))?)? *(?:(\d\d?:[0-5]\d) ?- ?(\d\d?:[0-5]\d))?$/.exec(
    text.trim().toLowerCase(),
  );
  if (match === null) return undefined;
  const [, firstDay, lastDay = firstDay, opens = '0:00', closes = '24:00'] = match;
  const [first, last] = [DAYS.indexOf(firstDay ?? 'sun'), DAYS.indexOf(lastDay ?? 'sat')];
  const [from, to] = [minutesOf(opens), minutesOf(closes)];
  if (first < 0 || last < 0 || from >= DAY_MINUTES || to > DAY_MINUTES || from === to) return undefined;
  const days = Array.from({ length: ((last - first + 7) % 7) + 1 }, (_, index) => (first + index) % 7);
  return { days, from, minutes: to > from ? to - from : to + DAY_MINUTES - from };
}

function minutesOf(time: string): number {
  const [hours, minutes] = time.split(':');
  return Number(hours) * 60 + Number(minutes);
}
