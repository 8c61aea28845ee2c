import type { Config } from '../../config/config.ts';
import { describeAgent } from '../../model/agent.ts';
import type { Diff, Job, OutcomeOf } from '../../model/job.ts';
import type { Change } from '../../model/ledger.ts';
import { isDocument } from '../../model/path-kinds.ts';
import { short } from '../../model/text/text.ts';
import { signOffCounts } from '../agents/independence.ts';
import { fixStep, wasFixed } from '../change/failures/fix.ts';
import { changesNothing } from '../change/no-change.ts';
import type { ChangeState } from '../change/state.ts';
import { auditFindings } from './audit.ts';
import type { Evidence } from './evidence.ts';
import { jobGate } from './gate.ts';
import { diffOf, verificationOf } from './verify.ts';

/** A sign-off from a model that had no hand in the change. */
export const reviewGate = jobGate({
  job: 'review',
  outcome: 'reviewed',
  stage: 'review',
  applies(situation, state) {
    const diff = diffOf(situation, state);
    return (
      !diff ||
      needsReview(state, diff, situation.config) ||
      touchesGates(diff) ||
      diff.superseded !== undefined ||
      auditFindings(situation, state).length > 0
    );
  },
  key: (_config, task) => task.fingerprint,
  carriesOver: true,
  disregards: ({ signedOff, job, shown = [] }, change, config, head) =>
    signedOff &&
    (!signOffCounts(job, change, config) ||
      wasEmptied(job, change, head) ||
      supersedesUnseen(change, head, shown) ||
      missedFlake(job, change)),
  passed: ({ signedOff }) => signedOff,
  mend: (situation, state, review) =>
    fixStep(situation, state, 'review', { summary: describeReview(review), job: review.job.id }),
  labels: { heading: 'Review', fail: 'block', pass: 'sign-off' },
  describeJob: (sha) => `reviewing ${short(sha)}`,
  describeOutcome: describeReview,
  describeEvidence: verdict,
  describeMerged: (review) => (review ? verdict(review) : 'not reviewed'),
});

/** An update also leaves nothing of work that was merged by hand and then reverted, so that needs a reviewer's look. */
function wasEmptied({ work }: Job, change: Change, head: string): boolean {
  return work.kind === 'review' && changesNothing(change, head) && !changesNothing(change, work.sha);
}

/** A proof is only retired by a reviewer who was asked about it. */
function supersedesUnseen(change: Change, head: string, shown: string[]): boolean {
  return verificationOf(change, head)?.diff?.superseded?.some(({ command }) => !shown.includes(command)) ?? false;
}

/** The review runs beside CI, so it may have begun before CI failed. Once the rerun has passed, it is asked for again. */
function missedFlake({ work, started_at }: Job, { rerun }: Change): boolean {
  // CI that never started has not flaked.
  if (rerun?.unstarted) return false;
  return work.kind === 'review' && rerun?.sha === work.sha && rerun.checks === undefined && started_at < rerun.at;
}

function needsReview({ change, task }: ChangeState, diff: Diff, config: Config): boolean {
  // That a task needs no change is only an agent's word until a reviewer agrees.
  if (config.review.always || wasFixed(change) || diff.files.length === 0) return true;
  // Such a task cannot merge until its hardware gate has passed.
  if (task.hardware && config.hardware) return false;
  return !((task.docs || change.adopted !== undefined) && diff.files.every(isDocument));
}

/** A gate cannot vouch for a change that edits what the gate runs. */
function touchesGates({ audit, editsJudge, deletedTests, skips }: Diff): boolean {
  const asked = [...(audit?.runs ?? []), ...(audit?.answers ?? []).map(({ question }) => question)];
  return editsJudge === true || asked.includes('blunted') || deletedTests.length + skips.length > 0;
}

function describeReview({ signedOff, reason }: OutcomeOf<'reviewed'>): string {
  return signedOff ? 'SIGN-OFF' : `BLOCK: ${reason}`;
}

function verdict({ job, signedOff }: Evidence<'reviewed'>): string {
  const reviewer = job.result?.runs.at(-1) ?? job.agents.at(-1);
  const overruled = job.overruled === undefined ? '' : `, overruled by the owner: ${job.overruled}`;
  return `${signedOff ? 'signed off' : 'blocked'}${reviewer ? ` by ${describeAgent(reviewer)}` : ''}${overruled}`;
}
