import * as z from 'zod';
import { type Unavailable, unavailableSchema } from './agent.ts';

/** The part of the ledger that says what may be spent. */
export interface Allowance {
  cooldowns: Cooldown[];
}

/** Kept until its subject serves again, so that the next pause can be longer. */
export interface Cooldown extends Unavailable {
  since: number;
  until: number;
  strikes: number;
}

export const allowanceSchema: z.ZodType<Allowance> = z.object({
  cooldowns: z
    .array(z.intersection(unavailableSchema, z.object({ since: z.number(), until: z.number(), strikes: z.number() })))
    .default([]),
});
