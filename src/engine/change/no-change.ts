import { canEndUnchanged, mayBeDoneAlready } from '../../model/already-done.ts';
import type { Change } from '../../model/ledger.ts';
import type { Task } from '../../model/task.ts';
import { diffAt, sameTree, updatedFrom } from '../gates/evidence.ts';

/**
 * Whether a head that only marks its task may go through the gates: an agent found the task done, or the same work
 * reached the base first, so that an update has left nothing of it.
 */
export function mayBeEmpty(change: Change, task: Task, head: string): boolean {
  if (change.adds) return true;
  // A fixer that found nothing to change may be the one to say it.
  const said = allSummaries(change);
  const hadWork = (sha: string): boolean => (filesAt(change, sha)?.length ?? 0) > 0;
  return mayBeDoneAlready(task, said) || (canEndUnchanged(task) && updatedFrom(change, head).some(hadWork));
}

/** Whether verify has found that the head changes nothing beyond the roadmap, though it was meant to. */
export function changesNothing(change: Change, head: string): boolean {
  return !change.adds && filesAt(change, head)?.length === 0;
}

/** What the change's writers have said, also those that changed nothing. */
export function allSummaries({ jobs }: Change): string[] {
  return jobs.flatMap(({ result }) => (result && 'summary' in result.outcome ? result.outcome.summary : []));
}

function filesAt(change: Change, sha: string): string[] | undefined {
  return diffAt(change, sameTree(change, sha))?.files;
}
