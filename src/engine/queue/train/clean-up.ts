import { candidateBranch } from '../../../model/branches.ts';
import { shellWord } from '../../../model/command.ts';
import { isSpeculative, type Job } from '../../../model/job.ts';
import type { Throwaway } from '../../../model/ledger.ts';
import { troubleWith } from '../../../model/trouble.ts';
import { endJob, isRunning } from '../../dispatch/jobs.ts';
import type { Draft } from '../../draft.ts';
import { sameTree } from '../../gates/evidence.ts';
import { backoffDelay } from '../../troubles.ts';
import { buildsOn, type Car } from './car.ts';

/** Ends the jobs, and removes the branches and pull requests, of candidates that are not in the train. */
export function cleanUp(draft: Draft<'changes' | 'train'>, cars: Car[]): void {
  const { ledger, git } = draft;
  const wanted = new Set(cars.flatMap(({ candidate }) => candidate?.branch ?? []));
  for (const change of ledger.changes) {
    const car = cars.find(({ state }) => state.change === change);
    if (change.candidate && !wanted.has(change.candidate.branch)) delete change.candidate;
    for (const job of change.jobs.filter((one) => isRunning(one) && isSpeculative(one.work))) {
      if (job.work.kind === 'candidate') wanted.add(candidateBranch(change.branch, job.id));
      if (!car || !servesCar(job, car)) endJob(draft, { job, change }, 'cancelled');
    }
  }

  // Either record is enough, should the ledger be lost or the owner tidy their branches. Another clone's are in neither.
  const known = new Map(ledger.train?.branches?.map((one) => [one.branch, one]));
  for (const [branch, { head }] of git.candidates ?? [])
    if (!known.has(branch)) known.set(branch, { branch, sha: head });
  if (known.size === 0) return;
  const branches = [...known.values()].filter((one) => wanted.has(one.branch) || discard(draft, one));
  ledger.train = { cars: [], ...ledger.train, branches };
}

/** Plans a branch's removal. False once that has been left to the owner, and they have seen to it. */
function discard(draft: Draft, { branch, sha }: Throwaway): boolean {
  const { git, snapshot, now } = draft;
  const local = git.candidates?.get(branch);
  const pause = backoffDelay(troubleWith(draft.ledger, 'discard', branch), '', now);
  if (!pause) {
    const pull = snapshot?.pulls.find((one) => one.branch === branch && one.state === 'open' && !one.fork);
    // It goes even if a bot or a person has pushed to it: the closed pull request keeps their commits.
    const pushed = snapshot?.hosted ? (pull?.head ?? (local ? local.remote : sha)) : undefined;
    draft.actions.push({ kind: 'discard', branch, sha, pr: pull?.number, pushed });
  }
  if (pause?.remedy === undefined) return true;
  const message = `The merge train's throwaway branch ${branch} could not be removed: ${pause.detail}. Delete it on the forge, and then here`;
  if (local) draft.items.push({ message, remedy: { verb: 'shell', line: `git branch -D ${shellWord(branch)}` } });
  return local !== undefined;
}

function servesCar(job: Job, { state, onto, candidate }: Car): boolean {
  const { work } = job;
  if (work.kind === 'candidate') return onto !== undefined && buildsOn(state, onto).includes(job);
  return 'key' in work && candidate !== undefined && sameTree(state.change, candidate.commit).includes(work.sha);
}
