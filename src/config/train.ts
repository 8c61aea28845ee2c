import type { Config } from './config.ts';

/** With no more implementers than this, changes seldom meet in the queue. */
const FEW_IMPLEMENTERS = 3;

/** How many changes may be tested at once, each on top of those ahead of it. 1 is the serial queue. */
export function trainLength({ merge, caps, hardware }: Config): number {
  // Where a change need not be up to date, it waits for no other anyway.
  const usual = merge.up_to_date && caps.implementers > FEW_IMPLEMENTERS ? caps.implementers : 1;
  return Math.max(merge.train ?? usual, hardware?.batch ?? 1);
}
