// What has been run on the base's tip.
import type { Job } from '../../model/job.ts';
import { checksKey } from '../gates/evidence.ts';
import type { Situation } from '../situation.ts';

export function checksOfTip({ ledger, git, config }: Situation): Job[] {
  const key = checksKey(config);
  return ledger.baseJobs.filter(({ work }) => work.kind === 'check-base' && work.sha === git.tip && work.key === key);
}

export function hasPassed({ result }: Job): boolean {
  return result?.outcome.kind === 'checked' && result.outcome.pass;
}

/** The orchestrator's own merge has passed as the change's head. */
export function hasPassedBefore({ ledger, git, config }: Situation): boolean {
  const merged = ledger.finished.findLast(({ commit }) => commit)?.commit === git.tip;
  return ledger.base.last_green === git.tip || (merged && config.merge.up_to_date);
}

/** Whether the tip fails in CI what it has passed there, if only as a pull request, so that no commit is the cause. */
export function turnedRedInCi({ ledger: { base }, git }: Situation): boolean {
  return base.ci_passed?.sha === git.tip && base.ci_passed.failing === true;
}
