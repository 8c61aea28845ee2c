import { isSpeculative, type Job } from '../../model/job.ts';
import type { Change } from '../../model/ledger.ts';
import { type Evidence, latest } from '../gates/evidence.ts';

/**
 * The jobs whose questions and failures still stand. The owner's `retry` and `hand-back` each deal with those before,
 * and what befalls a candidate may be another change's doing.
 */
export function standingJobs({ jobs, retryFrom, handedBack = 0 }: Change): Job[] {
  return jobs.slice(Math.max(retryFrom, handedBack)).filter(({ work }) => !isSpeculative(work));
}

/** What an agent has asked, and the owner has yet to answer. */
export function openQuestion(change: Change): Evidence<'blocked'> | undefined {
  return latest({ jobs: standingJobs(change).filter(({ answer }) => answer === undefined) }, 'blocked');
}
