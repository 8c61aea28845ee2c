import { BRANCH_PREFIX } from '../../model/branches.ts';
import { shellWord } from '../../model/command.ts';
import type { Delay } from '../../model/plan.ts';
import type { Situation } from '../situation.ts';
import { safeName } from './open.ts';

/** Another clone's orchestrator is at work on the task, under an owner's word that this ledger knows nothing of. */
export function otherCloneDelay(task: string, branch: string): Delay {
  const detail =
    `another clone's orchestrator has pushed ${branch}, so it is left to that one. Give it up here or, if that ` +
    `clone is gone, delete ${shellWord(branch)} on the remote`;
  return { reason: 'other-clone', detail, remedy: { verb: 'cancel', task } };
}

/** For a task that has no change here: the delay, if the remote has a branch for it that this clone never had. */
export function startedElsewhere({ git, ledger, tasks }: Situation, task: string): Delay | undefined {
  if (!git.remoteOnly?.length) return undefined;
  const stem = BRANCH_PREFIX + safeName(task);
  // A second attempt has a number after its name, unless that is another task's id.
  const isRetry = (name: string): boolean =>
    name.startsWith(stem) && /^-\d+$/.test(name.slice(stem.length)) && !tasks.has(name.slice(BRANCH_PREFIX.length));
  const branch = git.remoteOnly.find((name) => name === stem || isRetry(name));
  // The remote keeps the branch of a change that was given up here.
  const ours = (line: { task: string; end: string }): boolean => line.task === task && line.end === 'dropped';
  if (branch === undefined || ledger.finished.some(ours) || ledger.changes.some((one) => one.branch === branch))
    return undefined;
  return otherCloneDelay(task, branch);
}
