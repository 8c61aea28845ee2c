import * as z from 'zod';
import { unavailableSchema } from './agent.ts';
import { shaSchema } from './job.ts';
import { HOUR, MINUTE, SECOND } from './time.ts';

/** What failed, and when to try it again. There is one for an action and its subject, until that succeeds or is moot. */
export type Trouble = z.infer<typeof troubleSchema>;
export const troubleSchema = z.object({
  action: z.enum([
    // A cool-down. The subject is what could not serve a job: see `Unavailable`.
    'job',
    // A task has met such trouble, which may be its own doing. The subject is `<what could not serve> <task>`.
    'serve',
    // The subject is a task.
    'publish',
    'merge',
    'dequeue',
    'statuses',
    'record-done',
    // The subject is a branch.
    'publish-candidate',
    'discard',
    'collect',
    // The subject is the job that asked the question.
    'ask',
    // The subject is the key of a comment of ours.
    'say',
    // The subject is `rerunSubject`.
    'rerun',
    // Any request to the forge, while its rate limit lasts.
    'request',
  ]),
  subject: z.string(),
  cause: z.enum([
    ...unavailableSchema.shape.cause.options,
    // The remote did not take the push. That is the set-up's fault, and is tried for as long as it lasts.
    'push-denied',
    // The same, though the remote has since taken another change's push. So it is this change's own fault.
    'own-push-denied',
    // The forge said no, and asking again at once or later makes no difference.
    'refused',
    // The forge's push protection has found a secret, which a fixer is to take out.
    'secret',
    // The forge wants the change updated.
    'conflict',
  ]),
  detail: z.string(),
  /** The head that the forge would not merge, or found a secret in. */
  sha: shaSchema.optional(),
  /** Of `serve`: other work has been started and served since `at`, which is the last time that counted. */
  alone: z.boolean().optional(),
  /** Of `job`: the pause is over, and the tasks that have not met the trouble have had the first try. */
  offered: z.boolean().optional(),
  /** How many times in a row, and when last. */
  count: z.number(),
  at: z.number(),
  /** When to try again. */
  until: z.number(),
});

/** So many crashes in a row are tried again at once. */
export const FREE_CRASHES = 2;

interface Troubled {
  readonly troubles: readonly Trouble[];
}

export function troubleWith({ troubles }: Troubled, action: Trouble['action'], subject: string): Trouble | undefined {
  return troubles.find((one) => one.action === action && one.subject === subject);
}

export function isPaused(trouble: Trouble | undefined, now: number): boolean {
  return trouble !== undefined && now < trouble.until;
}

/** The record with one more failure in it. It is tried again at `until`, or else after a pause that grows. */
export function withFailure(
  ledger: Troubled,
  failure: Omit<Trouble, 'count' | 'until'> & { until?: number },
): Trouble[] {
  const before = troubleWith(ledger, failure.action, failure.subject);
  const count = (before && before.cause !== 'refused' && before.cause !== 'secret' ? before.count : 0) + 1;
  const until =
    failure.until ?? failure.at + pauseAfter(failure.action, count - (failure.cause === 'crash' ? FREE_CRASHES : 0));
  return [...ledger.troubles.filter((one) => one !== before), { ...failure, count, until }];
}

/** The record with the forge's rate limit in it. Where the forge names no time, the pause doubles while limits keep coming. */
export function withRateLimit(ledger: Troubled, limit: RateLimit, at: number): Trouble[] {
  const before = troubleWith(ledger, 'request', 'forge');
  const troubles = ledger.troubles.filter((one) => one !== before || at - one.until < HOUR / 2);
  const until = limit.unstated ? undefined : limit.retryAt;
  return withFailure(
    { troubles },
    { action: 'request', subject: 'forge', cause: 'limit', detail: 'rate limit', at, until },
  );
}

/** When the forge may be asked again, if not now. */
export function rateLimitEnd(ledger: Troubled, now: number): number | undefined {
  const trouble = troubleWith(ledger, 'request', 'forge');
  return isPaused(trouble, now) ? trouble?.until : undefined;
}

export interface RateLimit {
  retryAt?: number;
  /** The forge named no time, so `retryAt` is only the least wait. */
  unstated?: boolean;
}

export function withoutTrouble(
  { troubles }: Troubled,
  subject: string,
  ...actions: Array<Trouble['action']>
): Trouble[] {
  return troubles.filter((one) => one.subject !== subject || !actions.includes(one.action));
}

/** A job costs an agent's start or a place in a queue. Any other action is cheap, so its first retry is at once. */
export function pauseAfter(action: Trouble['action'], count: number): number {
  if (count < 1) return 0;
  if (action === 'job' || action === 'request') return Math.min(MINUTE * 2 ** (count - 1), HOUR);
  return count < 2 ? 0 : 5 * SECOND * 4 ** Math.min(count - 2, 4);
}

export function rerunSubject({ sha, attempt }: { sha: string; attempt: string }): string {
  return `${sha} ${attempt}`;
}
