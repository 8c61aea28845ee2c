import { candidateBranch } from '../../../model/branches.ts';
import type { Ci, Pull } from '../../../model/forge.ts';
import type { Job, OutcomeOf } from '../../../model/job.ts';
import type { Change } from '../../../model/ledger.ts';
import type { Progress } from '../../change/next-steps.ts';
import type { ChangeWithHead } from '../../change/state.ts';
import { sameChange } from '../../gates/evidence.ts';
import type { Situation } from '../../situation.ts';

/** A change that is fit to be in the train. */
export interface Rider {
  state: ChangeWithHead;
  progress: Progress;
}

/** A change in the train. */
export interface Car extends Rider {
  /** The tasks ahead of it, front first. */
  ahead: string[];
  /** The tree that it is to merge onto. Unknown until each car ahead has a tree. */
  onto?: string;
  candidate?: Candidate;
  /** The commit whose evidence counts: its candidate or, at the front, its own head. The merge is held to `tree`. */
  tested?: { sha: string; tree?: string };
}

/** A commit on a throwaway branch: the base, the changes ahead, and this one. */
export interface Candidate extends OutcomeOf<'built'> {
  branch: string;
  job: Job;
  /** Its own pull request, once the forge shows it. */
  pull?: Pull;
}

/** The car that a change would be behind these. */
export function coupled(situation: Situation, rider: Rider, cars: Car[]): Car {
  const { head, facts } = rider.state;
  const ahead = cars.map(taskOf);
  const onto = cars.length === 0 ? situation.git.tree : cars.at(-1)?.tested?.tree;
  const candidate = onto === undefined ? undefined : candidateOn(situation, rider.state, onto);
  if (cars.length > 0 || !facts.containsTip || facts.tree === undefined)
    return { ...rider, ahead, onto, candidate, tested: candidate && { sha: candidate.commit, tree: candidate.tree } };
  const same = candidate?.tree === facts.tree ? candidate : undefined;
  return { ...rider, ahead, onto, candidate: same, tested: { sha: head, tree: facts.tree } };
}

export function taskOf({ state }: Rider): string {
  return state.change.task;
}

/** Whether it is tested on its own head, as in the serial queue. */
export function isOwnHead({ tested, state }: Car): boolean {
  return tested?.sha === state.head;
}

/** The jobs that were to put this head, or one that it was updated from, on top of a tree. */
export function buildsOn({ change, head }: ChangeWithHead, onto: string): Job[] {
  const heads = sameChange(change, head);
  return change.jobs.filter(({ work }) => work.kind === 'candidate' && work.onto === onto && heads.includes(work.sha));
}

/** What the ledger has of a candidate's life on the forge. */
export function postingOf({ candidate: posted }: Change, { branch }: Candidate): Change['candidate'] {
  return posted?.branch === branch ? posted : undefined;
}

function candidateOn({ git, snapshot }: Situation, state: ChangeWithHead, onto: string): Candidate | undefined {
  const job = buildsOn(state, onto).findLast(({ result }) => result?.outcome.kind === 'built');
  const built = job?.result?.outcome;
  if (!job || built?.kind !== 'built') return undefined;
  const branch = candidateBranch(state.change.branch, job.id);
  // Without its branch, git may have thrown the commit away.
  if (git.candidates?.get(branch)?.head !== built.commit) return undefined;
  const pull = snapshot?.pulls.find((one) => one.branch === branch && !one.fork && one.head === built.commit);
  return { ...built, branch, job, pull: pull && { ...pull, ci: heldToOwnCi(state, pull.ci) } };
}

/**
 * A candidate's CI is only a pass if it ran every check that the change's own did. A filter on branches or labels may
 * keep a test off candidates, while a check of titles still passes there.
 */
function heldToOwnCi({ change, head }: ChangeWithHead, ci: Ci): Ci {
  if (ci.state !== 'pass') return ci;
  const own = change.ci_passed;
  if (!own || !sameChange(change, head).includes(own.head)) return { ...ci, state: 'pending' };
  const checks = own.checks.filter((name) => !ci.passed?.includes(name));
  return checks.length === 0 ? ci : { ...ci, state: 'silent', checks };
}
