import type { Unavailable } from '../../model/agent.ts';
import { MACHINE, SETUP, SIGNER, TASK_BUDGET } from '../../model/allowance.ts';
import { type Job, runnerSubject } from '../../model/job.ts';
import type { Delay } from '../../model/plan.ts';
import { DAY } from '../../model/time.ts';
import { type Trouble, troubleWith, withFailure } from '../../model/trouble.ts';
import type { Situation } from '../situation.ts';
import { coolingDown } from '../troubles.ts';

const LONGEST_RESET = 32 * DAY;

export function startCooldown(troubles: Trouble[], unavailable: Unavailable, job: Job, now: number): Trouble[] {
  if (unavailable.subject === TASK_BUDGET) return troubles;
  const last = troubleWith({ troubles }, 'job', unavailable.subject);
  const until = statedReset(unavailable, job, now);
  if (!last || job.started_at >= last.at)
    return withFailure({ troubles }, { ...unavailable, action: 'job', at: now, until });
  // Jobs that were already running at the last failure met the same trouble, so they count as one.
  if (until === undefined || until <= last.until) return troubles;
  return troubles.map((one) => (one === last ? { ...last, ...unavailable, until } : one));
}

/** A job that began before the last failure says nothing about the time since. */
export function endCooldown(troubles: Trouble[], subject: string, job: Job): Trouble[] {
  const last = troubleWith({ troubles }, 'job', subject);
  return troubles.filter((one) => one !== last || job.started_at < one.at);
}

/** A reset that was already past when it was stated, or is absurdly far off, is a wrong clock or a misread. */
function statedReset({ until }: Unavailable, job: Job, now: number): number | undefined {
  const stated = job.result?.ended_at ?? now;
  return until !== undefined && until > stated && until < stated + LONGEST_RESET ? until : undefined;
}

/** Why a runner, or with none this machine, takes no job now. */
export function runnerDelay({ ledger, now }: Situation, runner: string | undefined): Delay | undefined {
  const fault = coolingDown(ledger, SETUP, now) ?? coolingDown(ledger, MACHINE, now);
  const what = fault?.subject === SETUP ? 'set-up' : MACHINE;
  if (fault) return { reason: 'cooldown', detail: `the ${what} is at fault`, until: fault.until };
  const rest = runner === undefined ? undefined : coolingDown(ledger, runnerSubject(runner), now);
  return rest && { reason: 'cooldown', detail: `runner ${runner} is unavailable: ${rest.detail}`, until: rest.until };
}

/** Why nothing that would commit starts now. */
export function signerDelay({ ledger, now }: Situation): Delay | undefined {
  const rest = coolingDown(ledger, SIGNER, now);
  return rest && { reason: 'cooldown', detail: 'git cannot sign commits', until: rest.until };
}
