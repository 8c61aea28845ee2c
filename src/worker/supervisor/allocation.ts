import { setTimeout as sleep } from 'node:timers/promises';
import { interrupted, type Job, type Outcome } from '../../model/job.ts';
import { SECOND } from '../../model/time.ts';
import { readIfPresent } from '../../os/files.ts';
import type { JobFolder } from '../../store/job-folder.ts';
import { Stopped } from '../context.ts';

export interface Allocation {
  onSignal: () => void;
  /** The outcome to record, given the one that the work came to. */
  settle: (reached: Outcome) => Promise<Outcome>;
}

/** Slurm signals a job's processes one after another, so a child can be seen to die before the supervisor's turn. */
const SIGNAL_LAG = 500;

/** How a job ends under Slurm, whose SIGTERM is the same for a pre-emption, a time limit and the owner's `stop`. */
export function inAllocation(folder: JobFolder, job: Job, stop: AbortController): Allocation {
  const { SLURM_JOB_ID: id, SLURMD_NODENAME: node } = process.env;
  const taken = interrupted(job, `Slurm ended job ${id} on ${node} (pre-emption, time limit or scancel)`);
  const ending = (): Promise<string | undefined> => readIfPresent(folder.ending).catch(() => undefined);
  let ended = false;
  const end = (): void => {
    ended = true;
    stop.abort(new Stopped(taken));
  };
  // scancel does not reach a node that has lost its controller, but the folder may.
  setInterval(() => void ending().then((as) => as && end()), SECOND).unref();
  return {
    onSignal: end,
    async settle(reached) {
      if (reached.kind === 'done') return reached;
      if (!ended) await sleep(SIGNAL_LAG);
      // A command that was signalled proves nothing by its exit code, not even by 0.
      if (!ended) return reached;
      return (await ending()) === 'cancelled' ? { kind: 'cancelled' } : taken;
    },
  };
}
