import type { Unavailable } from '../../model/agent.ts';
import { type Allowance, type Cooldown, SETUP, SIGNER } from '../../model/allowance.ts';
import { type Job, runnerSubject } from '../../model/job.ts';
import type { Delay } from '../../model/plan.ts';
import { DAY, HOUR, MINUTE } from '../../model/time.ts';
import type { Situation } from '../situation.ts';

const LONGEST_BACKOFF = HOUR;
const LONGEST_RESET = 32 * DAY;

export function coolingDown(allowance: Allowance, subject: string, now: number): Cooldown | undefined {
  return allowance.cooldowns.find((cooldown) => cooldown.subject === subject && cooldown.until > now);
}

export function startCooldown(cooldowns: Cooldown[], unavailable: Unavailable, job: Job, now: number): Cooldown[] {
  const last = cooldowns.find(({ subject }) => subject === unavailable.subject);
  const others = cooldowns.filter((cooldown) => cooldown !== last);
  const reset = statedReset(unavailable, job, now);
  // Jobs that were already running at the last strike met the same trouble, so they are one wave.
  if (last && job.started_at < last.since) {
    return reset !== undefined && reset > last.until
      ? [...others, { ...last, ...unavailable, until: reset }]
      : cooldowns;
  }
  const strikes = (last?.strikes ?? 0) + 1;
  const until = reset ?? now + Math.min(MINUTE * 2 ** (strikes - 1), LONGEST_BACKOFF);
  return [...others, { ...unavailable, since: now, until, strikes }];
}

/** A job that began before the last strike says nothing about the time since. */
export function endCooldown(cooldowns: Cooldown[], subject: string, job: Job): Cooldown[] {
  return cooldowns.filter((cooldown) => cooldown.subject !== subject || job.started_at < cooldown.since);
}

/** A reset that was already past when it was stated, or is absurdly far off, is a wrong clock or a misread. */
function statedReset({ until }: Unavailable, job: Job, now: number): number | undefined {
  const stated = job.result?.ended_at ?? now;
  return until !== undefined && until > stated && until < stated + LONGEST_RESET ? until : undefined;
}

/** Why a runner, or with none this machine, takes no job now. */
export function runnerDelay({ ledger, now }: Situation, runner: string | undefined): Delay | undefined {
  const fault = coolingDown(ledger.allowance, SETUP, now);
  if (fault) return { reason: 'cooldown', detail: 'the set-up is at fault', until: fault.until };
  const rest = runner === undefined ? undefined : coolingDown(ledger.allowance, runnerSubject(runner), now);
  return rest && { reason: 'cooldown', detail: `runner ${runner} is unavailable: ${rest.detail}`, until: rest.until };
}

/** Why nothing that would commit starts now. */
export function signerDelay({ ledger, now }: Situation): Delay | undefined {
  const rest = coolingDown(ledger.allowance, SIGNER, now);
  return rest && { reason: 'cooldown', detail: 'git cannot sign commits', until: rest.until };
}
