// Whose fault a job's end is. It counts against a task only when the task is shown to be its cause.
import { harnessSubject, type Unavailable } from '../model/agent.ts';
import { BASE, MACHINE, SETUP } from '../model/allowance.ts';
import type { Job, JobResult } from '../model/job.ts';
import type { Change } from '../model/ledger.ts';
import type { Delay } from '../model/plan.ts';
import { SECOND } from '../model/time.ts';
import { isPaused, type Trouble, troubleWith, withoutTrouble } from '../model/trouble.ts';
import type { Draft, Editing } from './draft.ts';
import type { LedgerView, Situation } from './situation.ts';

/** So many errors in a row, while others are served, are the task's own. */
const STRIKES = 3;

/** What has to cool down after a job, if its end was not its task's fault. */
export function faultOf({ base }: LedgerView, { work, result, ...job }: Job): Unavailable | undefined {
  const outcome = result?.outcome;
  if (outcome?.kind === 'unavailable') return outcome.unavailable;
  // The very same commit has passed, so it is the machine or the network that has changed.
  if (outcome?.kind === 'failed' && outcome.inSetup && base.green.includes(job.base))
    return { subject: SETUP, cause: 'unknown', detail: outcome.reason };
  if (work.kind !== 'check-base' || !outcome || outcome.kind === 'cancelled') return undefined;
  const passed = outcome.kind === 'checked' && outcome.pass;
  return passed ? undefined : { subject: BASE, cause: 'outage', detail: 'its checks fail' };
}

/** The result as it counts for the task: an error of a harness or of the machine that only this task meets is its own. */
export function attributed(ledger: Editing<'troubles'>, task: string, job: Job, result: JobResult): JobResult {
  const { outcome, runs, ended_at: at } = result;
  const served = runs.filter((run) => !run.unavailable).map(({ alias }) => harnessSubject(alias));
  if (!['unavailable', 'cancelled', 'lost'].includes(outcome.kind)) served.push(serverOf(job, MACHINE));
  const error = errorIn(result);
  const server = error && serverOf(job, error.subject);
  if (outcome.kind !== 'cancelled' && outcome.kind !== 'lost')
    for (const one of served) if (one !== server) noteServed(ledger, one, task);
  if (!error || server === undefined) return result;

  const subject = `${server} ${task}`;
  const before = troubleWith(ledger, 'serve', subject);
  const count = before ? before.count + Number(before.alone === true) : 1;
  const { cause, detail } = error;
  const own: Trouble = { action: 'serve', subject, cause, detail, count, at, until: at, alone: before?.alone };
  ledger.troubles = [...withOthers(withoutTrouble(ledger, subject, 'serve'), server, { alone: false }), own];
  if (count < STRIKES || !own.alone) return result;
  const reason = `${detail} (${count} times, while the ${error.subject.replace(':', ' ')} served other tasks)`;
  const failed = runs.map(({ unavailable, ...run }) => (unavailable ? { ...run, failed: true } : run));
  return { ...result, outcome: { kind: 'failed', reason }, runs: failed };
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

function noteServed(ledger: Editing<'troubles'>, server: string, task: string): void {
  ledger.troubles = withOthers(withoutTrouble(ledger, `${server} ${task}`, 'serve'), server, { alone: true });
}

function withOthers(troubles: Trouble[], server: string, facts: Pick<Trouble, 'alone'>): Trouble[] {
  return troubles.map((one) =>
    one.action === 'serve' && one.subject.startsWith(`${server} `) ? { ...one, ...facts } : one,
  );
}
