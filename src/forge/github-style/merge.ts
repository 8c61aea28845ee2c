import type { MergeRequest, MergeResult } from '../../model/forge.ts';
import { answered } from '../hosted/api-errors.ts';
import { mergeAndConfirm, type MergeSteps, type Standing } from '../hosted/merge.ts';

/** Refusals that pass by themselves. */
const PASSING = /branch was modified|try again later|merge already in progress/i;

export function commonMerge<Seen extends Standing>(
  request: MergeRequest,
  steps: Pick<MergeSteps<Seen>, 'read' | 'ask'>,
): Promise<MergeResult> {
  return mergeAndConfirm(request, {
    ...steps,
    sign: '#',
    refusal(failure, after) {
      if (!answered(failure, 403, 404, 405, 409, 422)) throw failure;
      if (failure.status === 409 || PASSING.test(failure.said)) return 'passing';
      if (after?.outdated || /head branch is behind/i.test(failure.said)) return 'outdated';
      // While GitHub works out whether it can merge, it says that it cannot.
      if (after?.pull.mergeable === 'unknown' && /not mergeable/i.test(failure.said)) return 'passing';
      return { rule: failure.said || String(failure.status) };
    },
  });
}
