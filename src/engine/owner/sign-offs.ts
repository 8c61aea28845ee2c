import { InputError } from '../../model/errors.ts';
import type { Job } from '../../model/job.ts';
import { commandLine } from '../../model/remedy.ts';
import { short } from '../../model/text/text.ts';
import { changeState, factsOf } from '../change/state.ts';
import { isRunning, isWriter } from '../dispatch/jobs.ts';
import { reviewedAt } from '../forecast/timing.ts';
import { sameChange } from '../gates/evidence.ts';
import { evidenceFor } from '../gates/gate.ts';
import { reviewGate } from '../gates/review.ts';
import { waivers } from '../gates/screen.ts';
import { noteApproval, wasSentBack } from '../people/requests.ts';
import type { Situation } from '../situation.ts';
import { commitToApprove, runningOwnUpdate } from './approvals.ts';
import type { Rule, Standing } from './command.ts';
import { ownWords } from './verbs/notes.ts';

export const approve: Rule<'approve'> = {
  frees: true,
  refusal(situation, standing) {
    const { task, change, head } = standing;
    if (head !== undefined && !change?.jobs.some((job) => isRunning(job) && isWriter(job) && !isOwnUpdate(job)))
      return undefined;
    const instead = overruling(situation, standing) ?? `See where it stands: ${commandLine({ verb: 'why', task })}`;
    return `${task} has no finished commit to approve. ${instead}`;
  },
  needless(situation, standing) {
    const { head = '' } = standing;
    if (isAwaited(situation, standing)) return undefined;
    const block = overruling(situation, standing);
    if (block !== undefined) return `an approval does not lift a BLOCK. ${block}`;
    return `nothing waits for your approval just now. ${short(head)} counts as approved, should it come to need that`;
  },
  run(draft, standing, { sha, by }) {
    const { change } = standing;
    // Until our update has ended, the ledger does not know the commit that it may have made. It carries the approval over.
    const named = sha !== undefined && standing.head?.startsWith(sha.toLowerCase());
    const before = change && !named ? runningOwnUpdate(change) : undefined;
    const head = seenHead({ ...standing, head: before ?? standing.head }, sha, 'approve');
    const { remote = '', remoteAhead } = change ? factsOf(draft, change) : {};
    if (remoteAhead && sha !== undefined)
      throw new InputError(
        `Somebody has pushed ${short(remote)} to ${standing.task} since ${short(head)}. Look at that once it has been checked, then approve again.`,
      );
    // This lifts only the screen's hold, and an approval given ahead of that hold does not lift it.
    if (change && standing.wait?.reason === 'screen') {
      change.waived = [...(change.waived ?? []), ...waivers(draft, { ...changeState(draft, change), head })];
      return { message: `lifted the screen's hold on ${short(head)}: it still has to pass every other gate` };
    }
    const { approved = [] } = change ?? {};
    if (change && isAwaited(draft, standing)) {
      const since = reviewedAt(change) ?? change.jobs.at(-1)?.result?.ended_at ?? draft.now;
      change.approval_wait = { since, until: draft.now, ...(wasSentBack(change) && { revised: true }) };
    }
    if (!approved.includes(head)) approved.push(head);
    if (change) noteApproval(draft.config, change, head, by);
    // Without `sha`, this is how the owner learns that it has gained an edit since they looked.
    const { reason, detail = '' } = standing.wait ?? {};
    const what = reason === 'protected' ? detail.replace(' ', ', which ') : short(head);
    return { message: `approved ${what}: it still has to pass every other gate` };
  },
};

/** Recorded on the review's job, so it holds for just the commits and the task wording that the BLOCK held for. */
export const overrule: Rule<'overrule'> = {
  frees: true,
  refusal: (situation, standing) =>
    standingBlock(situation, standing)
      ? undefined
      : `${standing.task} has no BLOCK on its present commit. Only a review can be overruled, never checks, CI or hardware.\n` +
        `See where it stands: ${commandLine({ verb: 'why', task: standing.task })}`,
  run(draft, standing, { reason, sha }) {
    const said = ownWords(reason, 'The reason is empty. Say why the BLOCK is mistaken: it goes into the evidence.');
    const head = seenHead(standing, sha, 'overrule');
    const review = standingBlock(draft, standing);
    if (review) review.overruled = said;
    const { change, decision } = standing;
    const fixers = change?.jobs.filter(({ work }) => work.kind === 'fix' && work.failure.job === review?.id) ?? [];
    const ending = fixers.filter(isRunning);
    const lastEditor = change?.jobs.findLast(isWriter);
    const halfMade = change && lastEditor && fixers.includes(lastEditor) && !decision.taken;
    const unwanted = halfMade ? { branch: change.branch, worktree: change.worktree, head } : undefined;
    const fixer = ending.length > 0 ? ', and ended the fixer that was answering it' : '';
    const message = `overruled the BLOCK on ${short(head)}${fixer}: it still has to pass every other gate`;
    return { message, said, ending, unwanted };
  },
};

function isAwaited(situation: Situation, { change, wait }: Standing): boolean {
  return (
    wait?.remedy?.verb === 'approve' || (change !== undefined && commitToApprove(situation, change, wait) !== undefined)
  );
}

function isOwnUpdate({ work }: Job): boolean {
  return work.kind === 'update' && !work.foreign;
}

function standingBlock(situation: Situation, { change, head, decision }: Standing): Job | undefined {
  if (!change || head === undefined || decision.cancelled) return undefined;
  const review = evidenceFor(reviewGate, { ...changeState(situation, change), head }, situation.config);
  return review && !review.signedOff && review.job.overruled === undefined ? review.job : undefined;
}

function overruling(situation: Situation, standing: Standing): string | undefined {
  if (!standingBlock(situation, standing)) return undefined;
  return `To sign off in the reviewer's place: ${commandLine({ verb: 'overrule', task: standing.task })}`;
}

/** The present head, if it is the commit that the owner saw or has come from that only by the orchestrator's own updates. */
function seenHead({ task, change, head = '' }: Standing, seen: string | undefined, verb: string): string {
  const heads = change ? sameChange(change, head) : [head];
  if (seen === undefined || heads.some((sha) => sha.startsWith(seen.toLowerCase()))) return head;
  throw new InputError(
    `${task} is now at ${short(head)}, not ${short(seen)}. Look at that commit, then ${verb} again.`,
  );
}
