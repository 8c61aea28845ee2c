import type { Job } from '../../model/job.ts';
import type { BaseHealth } from '../../model/plan.ts';
import { someOf } from '../../model/text/text.ts';
import { describeFailure, goingNowhere } from '../change/failures/blockers.ts';
import { describeOutcome } from '../explain/job-words.ts';
import { checksKey } from '../gates/evidence.ts';
import { failedCheck, failureOf, rerunStep, stands } from '../gates/reruns.ts';
import { behindForge, isTrainsTip, type Situation } from '../situation.ts';
import { checksOfTip, hasPassed, hasPassedBefore } from './runs.ts';

/** How the base's tip stands, by the local checks and the forge's CI together. A failure is rerun before it is red. */
export function baseHealth(situation: Situation): BaseHealth {
  const known = [hostedHealth(situation), localHealth(situation)];
  const found = ['red', 'checking', 'green'].flatMap((state) => known.find((one) => one?.state === state) ?? []);
  return found[0] ?? { state: 'unknown', detail: 'not checked yet' };
}

/** The commits that are known to pass the checks as they are configured now. */
export function knownGreen({ ledger, config }: Situation): string[] {
  return ledger.base.checks === checksKey(config) ? ledger.base.green : [];
}

/** Whether the tip is red only by failures from before a repair found nothing to mend. It stays red meanwhile. */
export function needsRetest(situation: Situation): boolean {
  const { doubted_at = 0 } = situation.ledger.base;
  const fresh = checksOfTip(situation).filter(({ started_at }) => started_at >= doubted_at);
  return localHealth(situation)?.state === 'red' && localHealth(situation, fresh)?.state !== 'red';
}

/** The latest runs count, since the world can turn a commit red that has passed, and green again. */
export function localHealth(situation: Situation, jobs: Job[] = checksOfTip(situation)): BaseHealth | undefined {
  const lastPass = jobs.findLastIndex(hasPassed);
  const detail = failureIn(situation, jobs.slice(lastPass + 1));
  if (detail !== undefined) return { state: 'red', detail };
  const vouched = isTrainsTip(situation) && situation.ledger.base.checks === checksKey(situation.config);
  if (lastPass >= 0 || vouched || knownGreen(situation).includes(situation.git.tip))
    return { state: 'green', detail: 'the checks pass' };
  return jobs.length > 0 ? { state: 'checking', detail: 'the checks are running' } : undefined;
}

/** Whether the tip fails the checks that it has passed, so that no commit is the cause. */
export function turnedRedByItself(situation: Situation): boolean {
  return localHealth(situation)?.state === 'red' && hasPassedBefore(situation);
}

function failureIn(situation: Situation, jobs: Job[]): string | undefined {
  const failed = jobs.findLast((job) => failedCheck(job.result?.outcome) && stands(situation, job, jobs));
  const check = failedCheck(failed?.result?.outcome);
  if (check) return describeFailure(failureOf(check));
  const broken = jobs.flatMap(({ result }) => (result?.outcome.kind === 'failed' ? result.outcome : []));
  return broken[1] ? describeOutcome(broken[1]) : goingNowhere(jobs);
}

/** Whether the tip's CI has used up its reruns, and is run again only to see whether an outage is over. It stays red meanwhile. */
export function isRetriedInCi({ ledger: { base }, git, config }: Situation): boolean {
  return base.rerun?.sha === git.tip && (base.rerun.count ?? 1) > config.limits.check_reruns;
}

function hostedHealth(situation: Situation): BaseHealth | undefined {
  const ci = behindForge(situation) ? undefined : situation.snapshot?.base.ci;
  if (ci?.state === 'pass') return { state: 'green', detail: 'CI passes' };
  if (ci && ci.state !== 'silent' && ci.state !== 'off' && isRetriedInCi(situation))
    return { state: 'red', detail: `CI failed: ${someOf(ci.checks)}` };
  if (ci?.state === 'pending') return { state: 'checking', detail: 'CI is running' };
  if (ci?.state !== 'fail') return undefined;
  const detail = `CI failed: ${someOf(ci.checks)}`;
  return {
    state: rerunStep(situation, ci, situation.git.tip, situation.ledger.base.rerun) ? 'checking' : 'red',
    detail,
  };
}
