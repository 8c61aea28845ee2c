import { type Role, writes } from '../../model/agent.ts';
import type { Change, Ledger } from '../../model/ledger.ts';
import type { Task } from '../../model/task.ts';
import { tail } from '../../model/text/text.ts';
import { latest } from '../gates/evidence.ts';
import { describeRequest } from '../people/requests.ts';
import { lastMerge } from '../situation.ts';

/** What agents before this one said. Whole replies stay in their jobs' folders, so the jobs are named. */
export interface Briefing {
  /** The attempts at the present work that stopped short, newest first, each with the role that ran last. */
  stopped: Array<{ job: string; role: Role }>;
  /** Earlier reviews that did not sign off, oldest first. */
  reviews: Array<{ sha: string; job: string; reason?: string }>;
  /** What people have asked of the change, oldest first. */
  requests?: string[];
  /** The screen has found nothing in the change as last verified, so it may be quoted. */
  screened?: boolean;
  prerequisites: Array<{ task: string; title: string; summary: string }>;
}

export const LONGEST_SUMMARY = 4000;
const REVIEWS_TOLD = 3;
const PREREQUISITES_TOLD = 10;

export function briefing(ledger: Ledger, change: Change, task: Task): Briefing {
  const lastDone = change.jobs.findLastIndex(({ result }) => result?.outcome.kind === 'done');
  const stopped = change.jobs.slice(lastDone + 1).flatMap(({ id, agents, result }) => {
    const role = result?.runs.at(-1)?.role;
    return role !== undefined && agents.some((agent) => writes(agent.role)) ? [{ job: id, role }] : [];
  });
  const prerequisites = task.dependsOn.flatMap((id) => {
    const open = ledger.changes.find((other) => other.task === id);
    const summary = open && tail(summariesOf(open).join('\n\n'), LONGEST_SUMMARY);
    if (open && summary) return [{ task: id, title: open.title, summary }];
    const line = lastMerge(ledger, id);
    return line?.summary ? [{ task: id, title: line.title, summary: line.summary }] : [];
  });
  return {
    stopped: stopped.toReversed(),
    reviews: earlierReviews(change).slice(-REVIEWS_TOLD),
    requests: change.requests?.filter(({ lead, unvetted }) => !lead && !unvetted).map(describeRequest),
    screened: latest(change, 'checked')?.diff?.screened?.length === 0,
    prerequisites: prerequisites.slice(-PREREQUISITES_TOLD),
  };
}

/** What a change's authors said that they did. */
export function summariesOf(change: Change): string[] {
  return change.jobs.flatMap(({ result }) =>
    result?.outcome.kind === 'done' && result.outcome.summary ? [result.outcome.summary] : [],
  );
}

function earlierReviews({ jobs }: Change): Briefing['reviews'] {
  return jobs.flatMap(({ id, work, result }): Briefing['reviews'] => {
    const outcome = result?.outcome;
    if (work.kind !== 'review') return [];
    if (outcome?.kind === 'reviewed')
      return outcome.signedOff ? [] : [{ sha: work.sha, job: id, reason: outcome.reason }];
    // One that never came to a verdict may have found something all the same.
    const answered = result?.runs.some((run) => run.role === 'reviewer' && !run.failed && !run.unavailable);
    return answered ? [{ sha: work.sha, job: id }] : [];
  });
}
