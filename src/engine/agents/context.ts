import type { LedgerView } from '../situation.ts';
import type { World } from '../world.ts';

export type Moment = Pick<World, 'config' | 'now' | 'utcOffset'>;

/** `ledger` is the plan's working copy, so it has the jobs started earlier in the same plan. */
export type AgentContext = Moment & { ledger: LedgerView };
