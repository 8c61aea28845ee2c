import { utimes, writeFile } from 'node:fs/promises';
import type { JobSpec } from '../../engine/dispatch/job-spec.ts';
import { formatDuration, MINUTE, SECOND } from '../../model/time.ts';
import { noteWork } from '../../os/locks/lock-work.ts';
import { anyoneWaits } from '../../os/locks/machine-lock.ts';
import { ownIdentity } from '../../os/process/identity.ts';
import { freshTable, recentTable, THIS_SYSTEM } from '../../os/process/system.ts';
import { startedAt } from '../../os/process/table.ts';
import { membersOf, type ProcessTree } from '../../os/process/tree.ts';
import { endJobProcesses, type JobFolder, restoreFolder } from '../../store/job-folder.ts';
import { failure, Stopped } from '../context.ts';
import { memoryLimit } from './memory-limit.ts';

export interface Watchdog {
  endProcesses: () => Promise<boolean>;
  /** Rejects once a stopped job has had its time to wind up, for work that hangs where no signal reaches. */
  overdue: Promise<never>;
  stop: () => void;
}

const BEAT = 500;
const TIME_TO_WIND_UP = MINUTE;
/** Listing processes is cheap only on Linux. */
const BEATS_A_CENSUS = process.platform === 'linux' ? 4 : 40;

/** Keeps a job's limits, shows that its supervisor is alive, and notes its processes in case the supervisor dies. */
export function startWatchdog(folder: JobFolder, { job, config }: JobSpec, stop: AbortController): Watchdog {
  const onHardware = job.work.kind === 'hardware' && config.hardware !== undefined;
  const limit = (onHardware ? config.hardware?.timeout : undefined) ?? config.limits.job_timeout;
  const tree: ProcessTree = { marker: folder.marker, seen: [ownIdentity()] };
  const memory = memoryLimit(config, stop);
  let [worked, waited, beats] = [0, 0, 0];

  const timer = everyAwakeBeat(async (elapsed) => {
    const waits = await anyoneWaits(folder.waits);
    if (waits) waited += elapsed;
    else worked += elapsed;
    if (worked > limit) stop.abort(failure(`it ran past its deadline of ${formatDuration(limit)}`));
    if (waited > config.limits.lock_timeout) {
      const detail = `it waited ${formatDuration(waited)} for a lock`;
      const unavailable = { subject: 'hardware', cause: 'unknown', detail } as const;
      stop.abort(onHardware ? new Stopped({ kind: 'unavailable', unavailable, edited: false }) : failure(detail));
    }
    if (++beats % BEATS_A_CENSUS !== 0 && !memory.isNear()) return;
    const before = JSON.stringify(tree.seen);
    const members = membersOf(tree, THIS_SYSTEM, (waits ? recentTable : freshTable)(THIS_SYSTEM));
    memory.check(members.map(({ pid }) => pid));
    for (const member of members)
      if (!tree.seen.some(({ pid }) => pid === member.pid)) noteWork(member.pid, startedAt(member));
    tree.seen = [ownIdentity(), ...members.map(({ pid, start }) => ({ pid, start }))];
    if (JSON.stringify(tree.seen) !== before) await writeFile(folder.processes, JSON.stringify(tree.seen));
  });
  const touch = (): Promise<void> => utimes(folder.claim, new Date(), new Date()).catch(() => restoreFolder(folder));
  const pulse = setInterval(() => void touch().catch(() => undefined), SECOND);
  return {
    endProcesses: () => endJobProcesses(folder, tree.seen),
    overdue: new Promise((_resolve, reject) =>
      stop.signal.addEventListener('abort', () => setTimeout(reject, TIME_TO_WIND_UP, stop.signal.reason)),
    ),
    stop: () => [timer, pulse].forEach(clearInterval),
  };
}

/** Calls `beat` with the time since the last call, less any time that the machine was asleep. */
export function everyAwakeBeat(beat: (elapsed: number) => Promise<void>): NodeJS.Timeout {
  let last = performance.now();
  return setInterval(() => {
    const elapsed = Math.min(performance.now() - last, 10 * BEAT);
    last = performance.now();
    beat(elapsed).catch(() => undefined);
  }, BEAT);
}
