import * as z from 'zod';
import { weeklyUseSchema } from './agent.ts';

const number = z.number();
const text = z.string();

/** What cools down when git cannot sign. */
export const SIGNER = 'signer';

/** What cools down when this machine cannot prepare or check any commit. */
export const SETUP = 'setup';

/** What cools down when a step of the orchestrator's own fails, as on a full disk. */
export const MACHINE = 'machine';

/** What cools down while the base fails its checks. They are run again after each pause. */
export const BASE = 'base';

/** What cools down while the forge fails CI jobs without running them. They are rerun after each pause. */
export const CI = 'ci';

/** What a job that passed `budget.per_task` names as unavailable. Nothing cools down: the budget keeps its task waiting. */
export const TASK_BUDGET = 'budget';

/** The sums of what runs reported, and how many runs reported no cost (`unpriced`) or no tokens (`uncounted`). */
export type Spend = z.infer<typeof spend>;
const spend = z.object({ runs: number, usd: number, tokens: number, unpriced: number, uncounted: number });

/** The part of the ledger that says what may be spent. */
export type Allowance = z.infer<typeof allowanceSchema>;
export const allowanceSchema = z.object({
  /** By local day, newest last. */
  spend: z.array(spend.extend({ day: text })).optional(),
  /** What each harness last said about its subscription. */
  weekly: z.array(weeklyUseSchema.extend({ alias: text })).optional(),
});
