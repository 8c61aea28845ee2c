import { anyoneWaits } from '../../os/locks/machine-lock.ts';
import { ownIdentity } from '../../os/process/identity.ts';
import { membersOf, newMarker } from '../../os/process/tree.ts';
import { type Sample, sampleOf, workBetween } from '../../os/process/work.ts';
import { everyAwakeBeat } from './watchdog.ts';

export interface SilenceWatch {
  /** For the agent's environment. It tells the agent's processes from a server that `setup` left running. */
  env: Record<string, string>;
  /** Aborts once the agent has been silent for too long. */
  signal: AbortSignal;
  /** Says that the agent has printed something. */
  heard: () => void;
  stop: () => void;
}

/** Timers and polling take less of one core than this, and a build takes more, even on a crowded machine. */
const BUSY_SHARE = 0.05;
const SAMPLES_A_LIMIT = 20;

/** An agent is silent while it prints nothing, its processes do next to nothing, and none of them waits for a lock. */
export function watchSilence(limit: number, waits: string): SilenceWatch {
  const marker = newMarker();
  // Windows shows no environments, so there all that this process has started counts.
  const tree = { marker, seen: process.platform === 'win32' ? [ownIdentity()] : [] };
  const silent = new AbortController();
  let [silence, work, unsampled] = [0, 0, 0];
  let last: Sample | undefined;

  const timer = everyAwakeBeat(async (elapsed) => {
    if (await anyoneWaits(waits)) return;
    silence += elapsed;
    unsampled += elapsed;
    // So the processes of an agent that keeps talking are never listed.
    if (unsampled < limit / SAMPLES_A_LIMIT) return;
    const sample = sampleOf(membersOf(tree), performance.now());
    work += last ? workBetween(last, sample) : 0;
    [last, unsampled] = [sample, 0];
    if (work > limit * BUSY_SHARE) [silence, work] = [0, 0];
    if (silence > limit) silent.abort();
  });
  return {
    env: { [marker]: '1' },
    signal: silent.signal,
    heard() {
      [silence, work, unsampled, last] = [0, 0, 0, undefined];
    },
    stop: () => clearInterval(timer),
  };
}
