import type { Config } from '../../config/config.ts';
import type { Ci } from '../../model/forge.ts';
import type { CheckResult, Failure, Job, Outcome } from '../../model/job.ts';
import type { Flake, Rerun } from '../../model/ledger.ts';
import { someOf } from '../../model/text/text.ts';
import { usefulLines } from '../../model/text/useful-lines.ts';
import { DAY, MINUTE } from '../../model/time.ts';
import { rerunSubject, troubleWith } from '../../model/trouble.ts';
import { type Step, wait } from '../change/step.ts';
import type { LedgerView, Situation } from '../situation.ts';
import { backoffDelay } from '../troubles.ts';

// A failure is run again on the same commit before it is believed.

/** How long the forge may go on showing a failure after it was asked to rerun it. */
const RERUN_TIMEOUT = 3 * MINUTE;

export function failedCheck(outcome: Outcome | undefined): CheckResult | undefined {
  return outcome?.kind === 'checked' ? outcome.checks.find(({ pass }) => !pass) : undefined;
}

export function failureOf({ source, command, of, output = '' }: CheckResult): Failure {
  if (of) return { summary: `it breaks the proof of ${someOf(of)}: ${command}`, output: usefulLines(output) };
  return source === 'roadmap' ? { summary: output } : { summary: `${command} failed`, output: usefulLines(output) };
}

/** Those of `jobs` that ran the same commands on the same commit as `job`, which is among them. */
export function runsLike({ work }: Job, jobs: readonly Job[]): Job[] {
  return jobs.filter(
    ({ work: other, result }) =>
      result?.outcome.kind === 'checked' &&
      'key' in work &&
      other.kind === work.kind &&
      other.sha === work.sha &&
      other.key === work.key,
  );
}

/** Whether a job's failed check has had its reruns. Each check has its own, so two flakes do not make a failure. */
export function isBelieved(job: Job, jobs: readonly Job[], { limits }: Config): boolean {
  const check = failedCheck(job.result?.outcome);
  // What the orchestrator finds by reading the change would be found again.
  if (!check || check.source === 'roadmap') return true;
  const failures = runsLike(job, jobs).filter(({ result }) => failedCheck(result?.outcome)?.command === check.command);
  return failures.length > limits.check_reruns;
}

/** A check that is known to be flaky often fails twice running, so it gets one more run before an agent is spent on it. */
export function mayHaveFlaked({ ledger, config, now }: Situation, job: Job, jobs: readonly Job[]): boolean {
  const { check_reruns } = config.limits;
  const isFlaky = flakyChecks(ledger, now).has(failedCheck(job.result?.outcome)?.command ?? '');
  return isFlaky && check_reruns > 0 && runsLike(job, jobs).length <= check_reruns + 1;
}

/** Whether a job's failure is to be acted on. */
export function stands(situation: Situation, job: Job, jobs: readonly Job[]): boolean {
  return isBelieved(job, jobs, situation.config) && !mayHaveFlaked(situation, job, jobs);
}

/** The checks that have failed and then passed at least twice in the last week, with those times. */
export function flakyChecks({ flakes = [] }: LedgerView, now: number): Map<string, Flake[]> {
  const byCheck = new Map<string, Flake[]>();
  for (const flake of flakes.filter(({ at }) => now - at <= 7 * DAY))
    byCheck.set(flake.check, [...(byCheck.get(flake.check) ?? []), flake]);
  return new Map([...byCheck].filter(([, times]) => times.length > 1));
}

/** What a failure on the forge needs before it is believed, if anything. */
export function rerunStep(
  { config, ledger, now }: Situation,
  ci: Ci,
  sha: string,
  last: Rerun | undefined,
): Step | undefined {
  const { attempt, checks } = ci;
  if (attempt === undefined) return undefined;
  const send = (rerun: Rerun): Step => ({ kind: 'rerun', rerun });
  if (last?.sha !== sha || last.attempt !== attempt) {
    const count = last?.sha === sha ? (last.count ?? 1) + 1 : 1;
    return count > config.limits.check_reruns
      ? undefined
      : send({ sha, attempt, at: now, count, checks, unsent: true });
  }
  if (last.unsent) {
    const trouble = troubleWith(ledger, 'rerun', rerunSubject(last));
    if (trouble?.cause === 'refused') return undefined;
    const pause = backoffDelay(trouble, '', now);
    if (!pause) return send(last);
    // A forge that will not rerun at all, for want of a permission say, is one that cannot.
    return pause.until === undefined ? undefined : wait({ ...pause, reason: 'ci' });
  }
  const until = last.at + RERUN_TIMEOUT;
  return now < until ? wait({ reason: 'ci', detail: 'the failed jobs are being rerun', until }) : undefined;
}
