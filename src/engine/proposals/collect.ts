import type { Job } from '../../model/job.ts';
import { type FollowUp, followUpsIn, gistOf, type Proposal } from '../../model/proposal.ts';
import type { Draft } from '../draft.ts';
import type { LedgerView } from '../situation.ts';

/** An agent that lists more is in a loop. The rest stay in its reply, among the job's artifacts. */
const MOST_FROM_A_JOB = 20;
/** Answered ones are remembered so that the next agent's repeat is not put to the owner again. */
const REMEMBERED = 200;

/** Keeps the follow-ups of a job that has ended, however it ended. */
export function collectProposals(draft: Draft<'proposals'>, { id, lease, result }: Job, task: string): void {
  // An outside harness has only its summary to write them in.
  const found = lease && result?.outcome.kind === 'done' ? followUpsIn(result.outcome.summary) : result?.followUps;
  if (found?.length) propose(draft, task, found, id);
}

/** Puts to the owner those of these follow-ups that are new, and returns them. */
export function propose(
  draft: Pick<Draft<'proposals'>, 'ledger' | 'roadmap' | 'now' | 'events'>,
  task: string,
  found: FollowUp[],
  job?: string,
): Proposal[] {
  const all = [...(draft.ledger.proposals ?? [])];
  const before = all.length;
  const open = draft.roadmap.tasks.filter(({ status }) => status !== 'done');
  const known = new Set([...all, ...open].map(({ title }) => gistOf(title)));
  for (const followUp of found.slice(0, MOST_FROM_A_JOB)) {
    if (known.has(gistOf(followUp.title))) continue;
    known.add(gistOf(followUp.title));
    const n = (all.at(-1)?.n ?? 0) + 1;
    all.push({ n, ...followUp, task, at: draft.now });
    draft.events.push({ at: draft.now, kind: 'proposed', task, job, message: `follow-up ${n}: ${followUp.title}` });
  }
  const forgotten = new Set(all.filter(({ answer }) => answer).slice(0, -REMEMBERED));
  draft.ledger.proposals = all.filter((proposal) => !forgotten.has(proposal));
  return all.slice(before);
}

/** Those that wait for the owner. One whose addition was given up does so again. */
export function openProposals({ proposals = [], changes, finished }: LedgerView): Proposal[] {
  const wasGivenUp = (id: string): boolean =>
    !changes.some(({ task }) => task === id) && finished.findLast(({ task }) => task === id)?.end === 'dropped';
  return proposals.filter(({ answer, change }) => answer === undefined || (change !== undefined && wasGivenUp(change)));
}
