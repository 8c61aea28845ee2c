import type { Config } from '../../config/config.ts';
import type { Diff } from '../../model/job.ts';
import type { Change } from '../../model/ledger.ts';
import { isDocument, matcher } from '../../model/path-kinds.ts';
import { someOf } from '../../model/text.ts';
import type { ChangeState } from '../change/state.ts';

/** What in a diff only the owner may allow. */
export function holdsOn(diff: Diff, config: Config): string[] {
  const guarded = diff.files.filter(matcher(config.protected));
  return [
    guarded.length > 0 && `edits protected ${someOf(guarded)}`,
    diff.deletedTests.length > 0 && `deletes the tests in ${someOf(diff.deletedTests)}`,
    diff.submodules?.length && `moves the submodule ${someOf(diff.submodules)}, whose commit must be pushed`,
    diff.skips.length > 0 && `adds a skip or only marker to ${someOf(diff.skips)}`,
  ].filter((hold) => typeof hold === 'string');
}

export function needsReview({ change, task }: ChangeState, diff: Diff, config: Config): boolean {
  if (config.review.always || wasFixed(change)) return true;
  // Such a task cannot merge until its hardware gate has passed.
  if (task.hardware && config.hardware) return false;
  return !((task.docs || change.adopted !== undefined) && diff.files.every(isDocument));
}

export function needsHardware({ task }: ChangeState, diff: Diff, { hardware }: Config): boolean {
  if (!hardware) return false;
  if (task.hardware) return true;
  const wanted = hardware.paths ? matcher(hardware.paths) : (path: string): boolean => !isDocument(path);
  const skipped = matcher(hardware.skip_paths);
  return diff.files.some((path) => wanted(path) && !skipped(path));
}

/** Whether a fixer may have edited it. An attempt that failed can have left commits too. */
export function wasFixed(change: Change): boolean {
  return change.jobs.some(({ work }) => work.kind === 'fix');
}
