// Whose fault a job's end is. It counts against a task only when the task is shown to be its cause.
import { harnessSubject, type Unavailable, writes } from '../model/agent.ts';
import { BASE, MACHINE, SETUP } from '../model/allowance.ts';
import type { Job, JobResult } from '../model/job.ts';
import type { Change } from '../model/ledger.ts';
import type { Delay } from '../model/plan.ts';
import { SECOND } from '../model/time.ts';
import { isPaused, type Trouble, troubleWith, withoutTrouble } from '../model/trouble.ts';
import { hasPassed } from './base/runs.ts';
import { KEEPS_DYING, LOST_IN_A_ROW, lostInARow } from './change/failures/lost-jobs.ts';
import type { Draft, Editing } from './draft.ts';
import type { LedgerView, Situation } from './situation.ts';

/** After this many errors in a row, while other tasks' jobs ran well, the task is taken to be the cause. */
const STRIKES = 3;

/** What has to cool down after a job, if its end was not its task's fault. */
export function faultOf({ base }: LedgerView, job: Job): Unavailable | undefined {
  const outcome = job.result?.outcome;
  if (outcome?.kind === 'unavailable') return outcome.unavailable;
  // The very same commit has passed, so it is the machine or the network that has changed.
  if (outcome?.kind === 'failed' && outcome.inSetup && base.green.includes(job.base))
    return { subject: SETUP, cause: 'unknown', detail: outcome.reason };
  if (job.work.kind !== 'check-base' || !outcome || outcome.kind === 'cancelled') return undefined;
  return hasPassed(job) ? undefined : { subject: BASE, cause: 'outage', detail: 'its checks fail' };
}

/** The result as it counts for its owner: an error of a harness or of the machine that only one task meets is its own. */
export function attributed(
  ledger: Editing<'troubles'>,
  change: Change | undefined,
  job: Job,
  reported: JobResult,
): JobResult {
  const result = isMachinesLoss(ledger, change, job, reported) ? asMachinesFault(job, reported) : reported;
  const { outcome, runs, ended_at } = result;
  if (!change) {
    if (job.work.kind === 'check-base' && outcome.kind === 'checked' && outcome.pass)
      noteAlone(ledger, job, suspectsOfMachine(ledger));
    return result;
  }
  const served = runs.filter((run) => !run.unavailable).map(({ alias }) => harnessSubject(alias));
  if (!['unavailable', 'cancelled', 'lost'].includes(outcome.kind)) served.push(serverOf(job, MACHINE));
  const error = errorIn(result);
  const server = error && serverOf(job, error.subject);
  if (outcome.kind !== 'cancelled' && outcome.kind !== 'lost')
    for (const one of served) if (one !== server) noteServed(ledger, one, change.task, job);
  if (!error || server === undefined) return result;

  const subject = `${server} ${change.task}`;
  const before = troubleWith(ledger, 'serve', subject);
  // No other task's job has run well since the last error, so this one is not counted again.
  if (before && !before.alone) return result;
  const { cause, detail } = error;
  const count = (before?.count ?? 0) + 1;
  const strike: Trouble = { action: 'serve', subject, cause, detail, count, at: ended_at, until: ended_at };
  ledger.troubles = [...withoutTrouble(ledger, subject, 'serve'), strike];
  if (count < STRIKES) return result;
  const reason = `${detail} (${count} times, while the ${error.subject.replace(':', ' ')} served other work)`;
  const failed = runs.map(({ unavailable, ...run }) => (unavailable ? { ...run, failed: true } : run));
  return { ...result, outcome: { kind: 'failed', reason }, runs: failed };
}

/**
 * The errors of the machine that a passing check of the base would show to be one task's. A disk that was seen to be
 * at fault is not among them, since it may have room for that check and none for the task.
 */
export function suspectsOfMachine({ troubles, changes }: LedgerView): Trouble[] {
  return troubles.filter((one) => {
    if (one.action !== 'serve' || one.alone || !one.subject.startsWith(`${MACHINE}:`)) return false;
    const jobs = changes.find(({ task }) => task === taskServed(one))?.jobs ?? [];
    const last = jobs.flatMap(({ result }) => errorIn(result) ?? []).findLast(({ subject }) => subject === MACHINE);
    return last !== undefined && !last.disk;
  });
}

/** A few jobs that die are simply run again. When they go on dying here, the machine is the first suspect. */
function isMachinesLoss(ledger: LedgerView, change: Change | undefined, job: Job, { outcome }: JobResult): boolean {
  if (outcome.kind !== 'lost' || job.runner !== undefined || job.lease) return false;
  if (!change && job.work.kind !== 'check-base') return false;
  const earlier = change
    ? change.jobs.slice(change.retryFrom)
    : ledger.baseJobs.filter(({ work }) => work.kind === 'check-base');
  return lostInARow(earlier) >= LOST_IN_A_ROW - 1;
}

function asMachinesFault({ agents }: Job, result: JobResult): JobResult {
  const unavailable: Unavailable = { subject: MACHINE, cause: 'crash', detail: KEEPS_DYING };
  return { ...result, outcome: { kind: 'unavailable', unavailable, edited: agents.some(({ role }) => writes(role)) } };
}

/** After a pause, a task that has met the trouble lets another try first. Nothing else could show whose fault it is. */
export function yieldDelay({ ledger, tasks, now }: Situation, change: Change | undefined): Delay | undefined {
  const errorOf = (one: Change | undefined): Unavailable | undefined => errorIn(one?.jobs.at(-1)?.result);
  const error = errorOf(change);
  const cooldown = error && troubleWith(ledger, 'job', error.subject);
  if (!cooldown || cooldown.count < 2 || cooldown.offered || isPaused(cooldown, now)) return undefined;
  const untried = [...tasks.values()].some(
    ({ id, status }) => status === 'open' && !errorOf(ledger.changes.find(({ task }) => task === id)),
  );
  return untried ? { reason: 'cooldown', detail: 'another task may try first', until: now + SECOND } : undefined;
}

/** Ends the turn that `yieldDelay` gives to other tasks. */
export function noteOffered({ ledger, now }: Draft<'troubles'>): void {
  ledger.troubles = ledger.troubles.map((one) =>
    one.action === 'job' && one.count >= 2 && !isPaused(one, now) ? { ...one, offered: true } : one,
  );
}

/** The task of a `serve` trouble. */
export function taskServed({ subject }: Pick<Trouble, 'subject'>): string {
  return subject.slice(subject.indexOf(' ') + 1);
}

/** The tasks that have met an error of this harness, and have not been served by it since. */
export function tasksThatMet({ troubles }: LedgerView, harness: string): string[] {
  return troubles
    .filter(({ action, subject }) => action === 'serve' && subject.startsWith(`${harness} `))
    .map(taskServed);
}

/** A limit, a login or a setting is never a task's doing. */
function errorIn(result: JobResult | undefined): Unavailable | undefined {
  if (result?.outcome.kind !== 'unavailable') return undefined;
  const { unavailable } = result.outcome;
  const { subject, cause } = unavailable;
  const shared = subject === MACHINE || subject.startsWith('harness:');
  return shared && (cause === 'outage' || cause === 'crash') ? unavailable : undefined;
}

/** A disk may have room for a review and none for a build, so the machine is judged by jobs of one kind. */
function serverOf({ work }: Job, subject: string): string {
  return subject === MACHINE ? `${MACHINE}:${work.kind}` : subject;
}

function noteServed(ledger: Editing<'troubles'>, server: string, task: string, job: Job): void {
  ledger.troubles = withoutTrouble(ledger, `${server} ${task}`, 'serve');
  const others = ledger.troubles.filter(
    ({ action, subject }) => action === 'serve' && subject.startsWith(`${server} `),
  );
  noteAlone(ledger, job, others);
}

/** Marks these troubles as one task's alone, since `witness` ran well. It only counts if it began after the trouble. */
function noteAlone(ledger: Editing<'troubles'>, witness: Job, suspects: Trouble[]): void {
  ledger.troubles = ledger.troubles.map((one) =>
    suspects.includes(one) && witness.started_at >= one.at ? { ...one, alone: true } : one,
  );
}
