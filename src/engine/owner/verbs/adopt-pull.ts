import { CANDIDATE_PREFIX } from '../../../model/branches.ts';
import { InputError } from '../../../model/errors.ts';
import { adopt } from '../../change/adopt.ts';
import type { Commanding } from '../command.ts';

export function adoptPull(
  draft: Commanding,
  { pr, task, lineage }: { pr: number; task?: string; lineage?: string },
): { task: string; message: string; effect: true } {
  const { forge, ledger } = draft;
  if ('unknown' in forge) throw new Error(`The forge could not be read: ${forge.unknown}`);
  if (!forge.hosted)
    throw new InputError('The local forge has no pull requests to adopt. Set forge.kind to github, gitlab or gitea.');
  const pull = forge.pulls.find(({ number, state }) => number === pr && state === 'open');
  if (!pull)
    throw new InputError(
      `There is no open pull request #${pr} against ${draft.git.base}. Check its number and its base.`,
    );
  if (pull.fork) {
    throw new InputError(
      `#${pr} comes from a fork, whose code is never run here. Push it to a branch of your own and adopt that.`,
    );
  }
  if (pull.branch.startsWith(CANDIDATE_PREFIX)) {
    throw new InputError(
      `#${pr} is a candidate of the merge train, which holds several changes and is never merged. Each has a pull request of its own.`,
    );
  }
  const taken = ledger.changes.find((change) => change.pr === pr || change.task === task);
  if (taken)
    throw new InputError(`${taken.task} already has a change, on ${taken.branch}. Cancel it first to replace it.`);
  if (task !== undefined && draft.tasks.get(task)?.status !== 'open') {
    throw new InputError(`${task} is not open in the roadmap. Leave out --task to adopt #${pr} by itself.`);
  }
  const message = `#${pr} now passes the same gates as any change`;
  return { task: adopt(draft, pull, { task, lineage }).task, message, effect: true };
}
