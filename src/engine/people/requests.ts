// What people have asked of a change: who answers it, and what the change waits for until they are content.
import type { Config } from '../../config/config.ts';
import type { Job } from '../../model/job.ts';
import type { Change } from '../../model/ledger.ts';
import type { Request } from '../../model/request.ts';
import { listed, oneLine, short } from '../../model/text/text.ts';
import { start, type Step, wait } from '../change/step.ts';
import { sameChange } from '../gates/evidence.ts';
import type { Gate } from '../gates/gate.ts';

type Asked = Pick<Change, 'jobs' | 'requests'>;

export function addRequest(change: Change, request: Omit<Request, 'after'>): void {
  change.requests = [...(change.requests ?? []), { ...request, after: change.jobs.length }];
}

/** The first job that was given the request and finished. A lead gets one try, however that ends. */
export function answerTo({ jobs }: Asked, { after, lead }: Request): Job | undefined {
  const ends = ['done', 'unchanged', ...(lead ? ['failed'] : [])];
  return jobs
    .slice(after)
    .find((job) => (job.work.kind === 'implement' || isRevision(job)) && ends.includes(job.result?.outcome.kind ?? ''));
}

function isRevision({ work }: Job): boolean {
  return work.kind === 'fix' && work.failure.request !== undefined;
}

export function unanswered(change: Asked): Request[] {
  return (change.requests ?? []).filter(
    (request) => !request.unvetted && !request.waived && !answerTo(change, request),
  );
}

/** Whether it was on the issue before the work was written, so that it is just a part of the task. */
export function cameInTime(change: Asked, request: Request): boolean {
  return request.onIssue === true && answerTo(change, request)?.work.kind === 'implement';
}

export function wasSentBack(change: Asked): boolean {
  return (change.requests ?? []).some((request) => !request.lead && !cameInTime(change, request));
}

/** How many of the change's jobs came before a person last asked for something. */
export function lastAskedAt({ requests = [] }: Asked): number {
  return requests.findLast(({ lead, unvetted }) => !lead && !unvetted)?.after ?? 0;
}

/** Sends a fixer with all that is unanswered. People set the pace of these rounds, so no limit counts them. */
export function revisionStep({ caps }: Config, change: Asked, head: string): Step | undefined {
  const open = unanswered(change);
  if (open.length === 0 || caps.fixers === 0) return undefined;
  const summary = open.map(describeRequest).join('\n\n');
  const request = open.every(({ lead }) => lead) ? 'leads' : `request-${change.requests?.length}`;
  return start({ kind: 'fix', sha: head, cause: 'review', failure: { summary, request } });
}

export function describeRequest({ by = 'The owner', lead, text }: Request): string {
  return `${by}${lead ? ', a bot, suggests' : ' asks'}: ${text}`;
}

/** Whoever has spoken has the last word. The owner's `revise` needs none, unless the fixer changed nothing. */
export function awaitingApproval(change: Asked, head: string): Request[] {
  const heads = sameChange(change, head);
  return (change.requests ?? []).filter((request) => {
    if (request.lead || cameInTime(change, request)) return false;
    const answer = answerTo(change, request)?.result?.outcome;
    if (!answer && !request.unvetted && !request.waived) return true;
    return (request.by !== undefined || answer?.kind !== 'done') && !heads.includes(request.approved ?? '');
  });
}

/** An approval that comes ahead of the fixer's answer speaks only for the approver's own requests, unless no fixer may run. */
export function noteApproval({ caps }: Config, change: Asked, head: string, by: string | undefined): void {
  if (caps.fixers === 0) for (const request of unanswered(change)) request.waived = true;
  for (const request of change.requests ?? [])
    if (request.unvetted || request.waived || request.by === by || answerTo(change, request)) request.approved = head;
}

export const peopleGate: Gate = {
  stage: 'owner',
  pending(_situation, { change, head }) {
    const open = awaitingApproval(change, head);
    if (open.length === 0) return undefined;
    const detail = `${short(head)} waits for an approval: ${whyAwaited(change, open)}`;
    return wait({ reason: 'approval', detail, remedy: { verb: 'approve', task: change.task } });
  },
  words(change) {
    const heard = (change.requests ?? []).filter((request) => !request.lead && answerTo(change, request));
    return heard.length > 0 ? `answered what ${namesOf(heard)} asked for` : undefined;
  },
};

function whyAwaited(change: Asked, open: Request[]): string {
  const unvetted = open.filter((request) => request.unvetted);
  if (unvetted.length > 0)
    return `${namesOf(unvetted)} commented, and the token may not read that or ask who can write. Read it on the forge. To be heard there, use an administrator's token that may write issues`;
  const left = open.filter((request) => !answerTo(change, request));
  if (left.length > 0)
    return `no fixer has answered ${namesOf(left)}, since caps.fixers is 0: ${oneLine(left.map(({ text }) => text).join(' '), 600)}`;
  const answer = open.map((request) => answerTo(change, request)?.result?.outcome).at(-1);
  if (answer?.kind === 'unchanged')
    return `the fixer changed nothing for ${namesOf(open)}, and says: ${oneLine(answer.summary, 600)}`;
  return `${namesOf(open)} spoke on the forge, and a writer has the last word`;
}

function namesOf(requests: Request[]): string {
  return listed([...new Set(requests.map(({ by = 'the owner' }) => by))]);
}
