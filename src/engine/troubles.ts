// What follows from the ledger's record of troubles: how long to wait, when to give up, and when to forget.
import type { Change } from '../model/ledger.ts';
import type { Delay } from '../model/plan.ts';
import { isPaused, rerunSubject, type Trouble, troubleWith } from '../model/trouble.ts';
import { taskServed } from './blame.ts';
import type { Draft } from './draft.ts';
import type { LedgerView } from './situation.ts';

const TRIES = 6;

/** The name by which `resume --only` has denied pushes tried at once. */
export const PUSH = 'push';

/** The actions whose failure holds up their whole change. */
export const DELIVERIES = ['publish', 'dequeue', 'merge'] as const;

/** A failed action is tried again at once, then ever more slowly. One that is the task's own is at last left to the owner. */
export function backoffDelay(trouble: Trouble | undefined, task: string, now: number): Delay | undefined {
  if (!trouble || ['refused', 'conflict', 'secret'].includes(trouble.cause)) return undefined;
  const { detail, count, until } = trouble;
  if (isGivenUp(trouble))
    return { reason: 'attempts', detail: `${detail} (${count} times)`, remedy: { verb: 'retry', task } };
  if (!isPaused(trouble, now)) return undefined;
  // With no end to the wait, `run --until-idle` leaves it to the owner.
  return { reason: 'backoff', detail: `will try again: ${detail}`, ...(count < TRIES && { until }) };
}

function isGivenUp(trouble: Trouble): boolean {
  return trouble.count >= TRIES && !isNobodys(trouble);
}

/** The name by which `resume --only` has an action tried at once, if its failure is no task's fault. */
export function outageName(trouble: Trouble): string | undefined {
  if (!isNobodys(trouble)) return undefined;
  if (trouble.action === 'record-done' || trouble.action === 'ask') return 'tracker';
  return trouble.action === 'collect' ? 'clean-up' : PUSH;
}

/** Such an action is tried again for as long as it fails. */
function isNobodys({ action, cause }: Trouble): boolean {
  return action !== 'job' && action !== 'serve' && (cause === 'push-denied' || cause === 'outage');
}

/** Moves what is dated after now to now, so that no pause outlasts its length because the clock was set back. */
export function followClock({ ledger, now }: Draft<'troubles' | 'changes' | 'base' | 'baseJobs'>): void {
  ledger.troubles = ledger.troubles.map((one) =>
    one.at > now ? { ...one, at: now, until: now + one.until - one.at } : one,
  );
  const { base, baseJobs, changes } = ledger;
  for (const dated of [base.rerun, ...changes.flatMap(({ rerun, base_rerun, pushed }) => [rerun, base_rerun, pushed])])
    if (dated && dated.at > now) dated.at = now;
  for (const job of [...baseJobs, ...changes.flatMap(({ jobs }) => jobs)])
    if (job.result && job.started_at > now) job.started_at = now;
  for (const time of ['doubted_at', 'mended_at', 'passed_at'] as const) if ((base[time] ?? 0) > now) base[time] = now;
}

/** The latest failure to push, merge or dequeue a change. */
export function deliveryTrouble({ troubles }: LedgerView, { task }: Change): Trouble | undefined {
  return troubles.findLast(({ action, subject }) => subject === task && DELIVERIES.some((one) => one === action));
}

/** The forge's refusal of a change's last merge, which only the owner can overcome. */
export function mergeRefusal(ledger: LedgerView, change: Change): Trouble | undefined {
  const trouble = deliveryTrouble(ledger, change);
  return trouble?.cause === 'refused' ? trouble : undefined;
}

/** The cool-down of a harness, a runner, the hardware, the signer or the set-up, while it lasts. */
export function coolingDown(ledger: Pick<LedgerView, 'troubles'>, subject: string, now: number): Trouble | undefined {
  const trouble = troubleWith(ledger, 'job', subject);
  return isPaused(trouble, now) ? trouble : undefined;
}

/** Drops the troubles of actions that are no longer wanted, so that a later one with the same subject starts afresh. */
export function forgetMootTroubles({ ledger }: Draft<'troubles'>): void {
  ledger.troubles = ledger.troubles.filter((trouble) => isWanted(ledger, trouble));
}

function isWanted({ changes, finished, base, train, talks = [] }: LedgerView, { action, subject }: Trouble): boolean {
  switch (action) {
    case 'job':
    case 'request':
      return true;
    case 'serve':
      return changes.some(({ task }) => task === taskServed({ subject }));
    case 'publish':
    case 'merge':
    case 'dequeue':
    case 'statuses':
      return changes.some(({ task }) => task === subject);
    case 'record-done':
      return finished.some(({ task, untold }) => untold && task === subject);
    case 'publish-candidate':
      return changes.some(({ candidate }) => candidate?.branch === subject);
    case 'discard':
      return train?.branches?.some(({ branch }) => branch === subject) === true;
    case 'collect':
      return finished.some(({ leftover }) => leftover?.branch === subject);
    case 'ask':
      return changes.some(({ asked }) => asked?.job === subject);
    case 'say':
      return talks.some(({ unsaid }) => unsaid.some(({ key }) => key === subject));
    case 'rerun':
      return [base.rerun, ...changes.flatMap((one) => [one.rerun, one.base_rerun, one.candidate?.rerun])].some(
        (rerun) => rerun?.unsent && rerunSubject(rerun) === subject,
      );
  }
}
