import type { Config } from '../../config/config.ts';
import { machineMemory, memoryHeld, memoryShared } from '../../os/process/memory.ts';
import { signalProcess } from '../../os/process/tree.ts';
import { failure } from '../context.ts';

export interface MemoryLimit {
  /** Ends the job if these processes hold more than it may. */
  check: (pids: number[]) => void;
  /** They held so much when last checked that a runaway could pass the limit before the next census. */
  isNear: () => boolean;
}

export function memoryLimit({ limits: { job_memory } }: Config, stop: AbortController): MemoryLimit {
  const limit = 'share' in job_memory ? job_memory.share * machineMemory() : job_memory.bytes;
  let last = 0;
  return {
    isNear: () => process.platform === 'linux' && last > limit / 4,
    check(pids) {
      const held = memoryHeld(pids);
      last = total(held);
      const used = last > limit ? memoryShared(held) : held;
      if (total(used) <= limit) return;
      const over = `its processes used ${showSize(total(used))} of memory, and limits.job_memory allows ${showSize(limit)}`;
      stop.abort(failure(`${over}. Look for a runaway, or run fewer things at once`));
      // The others get a few seconds to end, in which this one could take the machine down.
      const [largest] = [...used].toSorted((a, b) => b[1] - a[1]);
      if (largest) signalProcess(largest[0], 'SIGKILL');
    },
  };
}

function total(sizes: Map<number, number>): number {
  return [...sizes.values()].reduce((sum, bytes) => sum + bytes, 0);
}

function showSize(bytes: number): string {
  return bytes < 2 ** 30 ? `${Math.round(bytes / 2 ** 20)} MB` : `${(bytes / 2 ** 30).toFixed(1)} GB`;
}
