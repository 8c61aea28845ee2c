import { interruptGit } from '../git/git.ts';
import type { Ports } from '../engine/ports.ts';
import { formatDuration } from '../model/time.ts';
import { tick, type TickOptions, type TickResult } from './tick.ts';

/** A tick that ends the whole process if it passes its deadline. A tick may die at any line, so that is the safe way. */
export async function boundedTick(ports: Ports, { timeout, onLocked }: TickOptions = {}): Promise<TickResult> {
  const limit = ports.config.limits.tick_timeout;
  let timer: NodeJS.Timeout | undefined;
  const giveUp = async (): Promise<void> => {
    const reason = `it ran past its deadline of ${formatDuration(limit)} (limits.tick_timeout)`;
    process.stderr.write(`The tick was ended: ${reason}.\n`);
    await ports.reporter.aborted(reason, Date.now()).catch(() => undefined);
    interruptGit();
    process.exit(1);
  };
  const startClock = async (): Promise<void> => {
    timer = setTimeout(() => void giveUp(), limit);
    await onLocked?.();
  };
  return tick(ports, { timeout, onLocked: startClock }).finally(() => clearTimeout(timer));
}
