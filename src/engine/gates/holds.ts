import type { Config } from '../../config/config.ts';
import { type AuditAnswer, describeAnswer, isFinding } from '../../model/audit.ts';
import type { Diff, Job } from '../../model/job.ts';
import type { Change } from '../../model/ledger.ts';
import { isInstruction, protectedBy } from '../../model/path-kinds.ts';
import { oneLine, short, someOf } from '../../model/text/text.ts';
import { isPlainRevert } from '../change/revert.ts';
import type { ChangeWithHead } from '../change/state.ts';
import { start, type Step, wait } from '../change/step.ts';
import type { Situation } from '../situation.ts';
import { auditFindings, auditOf, needsOwner } from './audit.ts';
import { diffAt, sameChange } from './evidence.ts';
import { evidenceFor, type Gate } from './gate.ts';
import { isApproved } from './owner.ts';
import { reviewGate } from './review.ts';
import { diffOf } from './verify.ts';

/** Some edits are not even pushed until the owner has approved them. */
export const protectedGate: Gate = {
  stage: 'local',
  pending(situation, state) {
    const { change, head } = state;
    const diff = diffOf(situation, state);
    if (!diff || isApproved(change, head)) return undefined;
    const findings = auditFindings(situation, state).filter((finding) => needsOwner(finding, situation.config));
    // Under `changed_tests: hold` the owner wants to see it, though nothing may be wrong.
    const asked = findings.filter(({ question, byFixer }) => question === 'rewritten' && !byFixer);
    const losses = [
      ...(isPlainRevert(change, head) ? [] : lostTests(diff)),
      ...findings.filter((finding) => !asked.includes(finding)).map(describeAnswer),
    ];
    const holds = [...otherHolds(diff, situation.config), ...losses, ...asked.map(describeAnswer)];
    if (holds.length === 0) return undefined;

    const first = beforeTheOwner(situation, state, diff, losses);
    const detail = [`${short(head)} ${holds.join(', and ')}`, ...whatWasSaid(situation, state, diff)].join('. ');
    return first ?? wait({ reason: 'protected', detail, remedy: { verb: 'approve', task: change.task } });
  },
};

/** An agent gets one round to put back what was lost or to say why. Whatever the hold, a reviewer then reads the change. */
function beforeTheOwner(situation: Situation, state: ChangeWithHead, diff: Diff, losses: string[]): Step | undefined {
  const { caps, limits } = situation.config;
  const { change, head } = state;
  if (
    losses.length > 0 &&
    caps.fixers > 0 &&
    limits.fix_rounds > 0 &&
    !roundBeforeHold(change) &&
    !hasOwnersEdits(change)
  )
    return start({ kind: 'fix', sha: head, cause: 'audit', failure: { summary: losses.join(', and '), held: true } });
  // A reviewer would take its own instructions from the change, and may see nothing that has not been screened.
  return instructs(diff) || !diff.screened ? undefined : reviewGate.pending(situation, state);
}

/** Whether it is held for what would mislead the agents or the checks of a task on top of it. `head` is where it is now. */
export function misleadsOthers(situation: Situation, verified: ChangeWithHead, head: string): boolean {
  const diff = diffOf(situation, verified);
  if (!diff || isApproved(verified.change, head) || !protectedGate.pending(situation, verified)) return false;
  const blunts = ({ question, bent }: AuditAnswer): boolean => question === 'blunted' || bent === 'setting';
  return instructs(diff) || auditFindings(situation, verified).some(blunts);
}

/** Whether the change's patch has been found to need the owner, if only on an earlier start. */
export function wasHeld(change: Change, head: string, config: Config): boolean {
  const diff = diffAt(change, sameChange(change, head));
  const found = auditOf(change, head).some((answer) => isFinding(answer) && needsOwner(answer, config));
  return (
    diff !== undefined &&
    !isPlainRevert(change, head) &&
    (found || otherHolds(diff, config).length + lostTests(diff).length > 0)
  );
}

function instructs({ files, linked = [] }: Diff): boolean {
  return files.some(isInstruction) || linked.length > 0;
}

function roundBeforeHold({ jobs }: Change): Job | undefined {
  return jobs.findLast(
    ({ work, result }) =>
      work.kind === 'fix' && work.failure.held && ['done', 'unchanged', 'failed'].includes(result?.outcome.kind ?? ''),
  );
}

/** No agent is sent to put back what a person may have taken out. */
function hasOwnersEdits({ jobs, adopted }: Change): boolean {
  return (
    adopted !== undefined ||
    jobs.some(({ work }) => work.kind === 'hand-back' || (work.kind === 'update' && work.foreign))
  );
}

/** The agent's reason and the review, for the owner to decide by. */
function whatWasSaid({ config }: Situation, state: ChangeWithHead, diff: Diff): string[] {
  const { jobs } = state.change;
  const rebaser =
    (diff.dropped ?? diff.revived) && jobs.findLast(({ work }) => work.kind === 'fix' && work.cause === 'rebase');
  const outcome = (roundBeforeHold(state.change) ?? rebaser)?.result?.outcome;
  const reason = outcome && 'summary' in outcome ? oneLine(outcome.summary, 400) : '';
  const review = evidenceFor(reviewGate, state, config);
  const findings = oneLine(review?.findings ?? '', 400);
  return [
    reason && `Its agent says: "${reason}"`,
    review && `It was ${reviewGate.describeEvidence(review)}${findings && `: "${findings}"`}`,
  ].flatMap((words) => words || []);
}

function lostTests({ deletedTests, skips }: Diff): string[] {
  return [
    deletedTests.length > 0 && `deletes the tests in ${someOf(deletedTests)}`,
    skips.length > 0 && `adds a skip or only marker to ${someOf(skips)}`,
  ].filter((hold) => typeof hold === 'string');
}

function otherHolds({ files, linked = [], submodules, dropped, revived }: Diff, config: Config): string[] {
  const isProtected = protectedBy(config.protected);
  const guarded = files.filter((path) => isProtected(path) || linked.includes(path));
  return [
    guarded.length > 0 && `edits protected ${someOf(guarded)}`,
    submodules?.length && `moves the submodule ${someOf(submodules)}, whose commit must be pushed`,
    dropped && `undoes merged lines of ${someOf(dropped)} that were in no conflict`,
    revived && `keeps lines in ${someOf(revived)} of a task that it was stacked on, which are no longer under it`,
  ].filter((hold) => typeof hold === 'string');
}
