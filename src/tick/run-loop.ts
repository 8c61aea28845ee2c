import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { runningJobs } from '../engine/dispatch/jobs.ts';
import { type Outlook, outlook } from '../engine/explain/outlook.ts';
import type { Ports } from '../engine/ports.ts';
import { InputError, messageOf } from '../model/errors.ts';
import type { JobState } from '../model/job.ts';
import { SECOND } from '../model/time.ts';
import { jobFolder } from '../store/job-folder.ts';
import { stampOf } from '../store/ledger-file.ts';
import { boundedTick } from './bounded-tick.ts';
import type { Ticked } from './tick.ts';
import cron from 'node-cron';

/** The ports, and the checkout whose job folders and ledger are watched between ticks. */
type Place = Ports & { root: string };

export interface LoopOptions {
  /** Called for each tick, so that an edit to the config takes effect. */
  open: () => Promise<Place>;
  untilIdle: boolean;
  signal: AbortSignal;
  onTick: (ticked: Ticked) => void;
  onError: (message: string) => void;
}

export interface LoopEnd {
  why: 'done' | 'owner' | 'failing' | 'interrupted';
  last?: Ticked;
}

/** With nothing running, `--until-idle` gives up after this many ticks in a row that failed. */
const FAILED_TICKS = 8;
const POLL = 50;

/** Ticks on the interval, whenever a job ends or another process changes the ledger or config, and when a wait runs out. */
export async function runLoop({ open, untilIdle, signal, onTick, onError }: LoopOptions): Promise<LoopEnd> {
  let workspace = await open();
  let [due, first] = [false, true];
  const isDue = everyInterval(Date.now());
  const beat = (): void => void (due = isDue(workspace.config.interval, Date.now()) || due);
  // A cron step starts afresh each hour, so it cannot say 45m or 90m. The schedule only beats the seconds.
  const schedule = cron.schedule('* * * * * *', beat, { noOverlap: true });
  // After the machine has slept, node-cron skips the run that it missed.
  schedule.on('execution:missed', beat);

  let [last, failed, fruitless]: [Ticked | undefined, number, number] = [undefined, 0, 0];
  try {
    while (!signal.aborted) {
      due = false;
      let next: Outlook = { kind: 'later' };
      let current: Ticked | undefined;
      try {
        if (!first) workspace = await open();
        const result = await boundedTick(workspace, { timeout: 5 * SECOND });
        if ('skipped' in result) continue;
        onTick((last = current = result));
        failed = result.failures.length > 0 ? failed + 1 : 0;
        fruitless = result.events.length > 0 ? 0 : fruitless + 1;
        if (result.moved) continue;
        if (result.failures.length === 0 || result.plan.stuck) next = outlook(result.plan);
      } catch (error) {
        if (untilIdle || (first && error instanceof InputError)) throw error;
        onError(messageOf(error));
        next = { kind: 'owner' };
      } finally {
        first = false;
      }
      if (untilIdle && (next.kind === 'done' || next.kind === 'owner')) return { why: next.kind, last };
      if (untilIdle && failed >= FAILED_TICKS) return { why: 'failing', last };
      await pause(
        workspace,
        current,
        wakeTime(next, current, Math.max(failed, fruitless)),
        () => due || signal.aborted,
      );
    }
    return { why: 'interrupted', last };
  } finally {
    await schedule.destroy();
  }
}

/** A wait with no known end is looked at again ever less often. */
function wakeTime(next: Outlook, last: Ticked | undefined, tries: number): number {
  const soon = Date.now() + Math.min(250 * 2 ** tries, 30 * SECOND);
  if (next.kind === 'later') return next.at !== undefined && next.at > Date.now() ? next.at : soon;
  const ends = next.kind === 'busy' ? (last?.plan.waits.flatMap(({ until }) => until ?? []) ?? []) : [];
  return ends.reduce((first, end) => Math.min(first, end > Date.now() ? end : soon), Infinity);
}

async function pause(
  { root, runner }: Place,
  last: Ticked | undefined,
  until: number,
  interrupted: () => boolean,
): Promise<void> {
  const stamp = await stampOf(root);
  const jobs = last ? runningJobs(last.plan.ledger).map(({ job }) => job) : [];
  const results = jobs
    .map(({ id }) => jobFolder(root, id).result)
    .filter((path) => !existsSync(path) || last?.failures.length === 0);
  for (let polls = 1; !interrupted() && Date.now() < until && !results.some((path) => existsSync(path)); polls++) {
    await sleep(POLL);
    if (polls % 20 === 0 && (await stampOf(root)) !== stamp) return;
    if (polls % 100 === 0 && [...(await runner.observe(jobs))].some(([id, seen]) => isNews(root, id, seen, last)))
      return;
  }
}

/** A supervisor that has died leaves no result, or only its copy, and one whose processes cannot be killed leaves none. */
function isNews(root: string, id: string, seen: JobState, last: Ticked | undefined): boolean {
  if (seen.state === 'finished') return !existsSync(jobFolder(root, id).result);
  if (seen.state !== 'running') return seen.state === 'abandoned';
  return (seen.survivors !== undefined) !== last?.plan.actionItems.some(({ job }) => job === id);
}

/**
 * A test that is true once in each interval from `start`. However late it is asked, the next one keeps its place, and
 * those that a sleep has skipped count as one.
 */
export function everyInterval(start: number): (interval: number, now: number) => boolean {
  let last = start;
  return (interval, now) => {
    // Negative when the clock has been set back.
    const passed = Math.floor((now - last) / interval);
    last += passed * interval;
    return passed !== 0;
  };
}
