import * as z from 'zod';
import { type Unavailable, unavailableSchema, type WeeklyUse } from './agent.ts';

/** The part of the ledger that says what may be spent. */
export interface Allowance {
  cooldowns: Cooldown[];
  /** The breaker's count of instant failures in a row, for each harness that has any. */
  misfires?: Array<{ alias: string; count: number }>;
  /** By local day, newest last. */
  spend?: Array<Spend & { day: string }>;
  /** What each harness last said about its subscription. */
  weekly?: Array<WeeklyUse & { alias: string }>;
}

/** Kept until its subject serves again, so that the next pause can be longer. */
export interface Cooldown extends Unavailable {
  /** The time of the last strike. */
  since: number;
  until: number;
  strikes: number;
}

/** The sums of what runs reported, and how many runs reported no cost (`unpriced`) or no tokens (`uncounted`). */
export interface Spend {
  runs: number;
  usd: number;
  tokens: number;
  unpriced: number;
  uncounted: number;
}

const number = z.number();
const text = z.string();

export const allowanceSchema: z.ZodType<Allowance> = z.object({
  cooldowns: z
    .array(z.intersection(unavailableSchema, z.object({ since: number, until: number, strikes: number })))
    .default([]),
  misfires: z.array(z.object({ alias: text, count: number })).optional(),
  spend: z
    .array(z.object({ day: text, runs: number, usd: number, tokens: number, unpriced: number, uncounted: number }))
    .optional(),
  weekly: z.array(z.object({ alias: text, used: number, resets_at: number })).optional(),
});
