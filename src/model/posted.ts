import * as z from 'zod';
import { type Ledger, ledgerSchema } from './ledger.ts';

/** A pause, a drain, a hold, a stop or a cancel that was given while a tick had the lock. */
export type Posted = z.infer<typeof postedSchema>;
export const postedSchema: z.ZodType<Partial<Pick<Ledger, 'mode' | 'titles'>> & Pick<Ledger, 'decisions'>> = z.object({
  mode: ledgerSchema.shape.mode.optional(),
  decisions: ledgerSchema.shape.decisions,
  titles: ledgerSchema.shape.titles,
});

/** What a command has made of `before`. */
export function postOf(before: Ledger, after: Ledger): Posted {
  const old = new Set(before.decisions.map((decision) => JSON.stringify(decision)));
  return {
    mode: after.mode === before.mode ? undefined : after.mode,
    decisions: after.decisions.filter((decision) => !old.has(JSON.stringify(decision))),
    titles: after.titles,
  };
}

/** Safe to repeat. */
export function withPosted(ledger: Ledger, { mode = ledger.mode, decisions, titles }: Posted): Ledger {
  const others = ledger.decisions.filter(({ task }) => !decisions.some((decision) => decision.task === task));
  const joined = decisions.map((decision) => ({
    ...ledger.decisions.find(({ task }) => task === decision.task),
    heirOf: undefined,
    ...decision,
  }));
  return { ...ledger, mode, decisions: [...others, ...joined], titles: ledger.titles ?? titles };
}
