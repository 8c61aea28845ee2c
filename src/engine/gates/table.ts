import type { Config } from '../../config/config.ts';
import type { CommitStatus } from '../../model/forge.ts';
import type { GateJobKind, GateWork, Outcome } from '../../model/job.ts';
import type { Change } from '../../model/ledger.ts';
import { oneLine, someOf } from '../../model/text/text.ts';
import { changesNothing } from '../change/no-change.ts';
import type { ChangeWithHead } from '../change/state.ts';
import type { Step } from '../change/step.ts';
import { peopleGate } from '../people/requests.ts';
import type { Situation } from '../situation.ts';
import { auditGate } from './audit.ts';
import { ciGate } from './ci.ts';
import { evidenceFor, type Gate, type JobGate, letsThrough, type Stage } from './gate.ts';
import { hardwareGate } from './hardware.ts';
import { protectedGate } from './holds.ts';
import { approvalGate, holdGate } from './owner.ts';
import { reviewGate } from './review.ts';
import { screenGate } from './screen.ts';
import { markGate, verifyGate } from './verify.ts';
import { ownersPart } from '../change/without-agent.ts';

/** Every gate. Within a stage they are asked in this order, and a merged head's evidence is listed in it. */
export const GATES = {
  screen: screenGate,
  verify: verifyGate,
  mark: markGate,
  // Before the holds, so that the owner approves with its findings in sight.
  audit: auditGate,
  protected: protectedGate,
  ci: ciGate,
  review: reviewGate,
  hardware: hardwareGate,
  hold: holdGate,
  people: peopleGate,
  approval: approvalGate,
} satisfies Record<string, Gate> & Record<GateJobKind, JobGate>;

const ALL: Gate[] = Object.values(GATES);

export const JOB_GATES: JobGate[] = ALL.filter((gate): gate is JobGate => 'job' in gate);

/** What a job of ours has found comes first: a fixer is told more of it than of the forge's word. */
const BY_FAILURE: Gate[] = [...new Set([...JOB_GATES, ...ALL])];

export function gateOf({ kind }: GateWork): JobGate {
  return GATES[kind];
}

export function gateGiving({ kind }: Outcome): JobGate | undefined {
  return JOB_GATES.find((gate) => gate.outcome === kind);
}

/** The answer to whatever has failed on this head, if anything has. */
export function firstFailure(situation: Situation, state: ChangeWithHead): Step | undefined {
  for (const gate of BY_FAILURE) {
    const step = gate.failure?.(situation, state);
    if (step) return step;
  }
  return undefined;
}

/** What the head needs for the first gate of a stage that it has yet to pass. */
export function firstPending(
  stage: Stage,
  situation: Situation,
  state: ChangeWithHead,
  except?: Gate,
): Step | undefined {
  for (const gate of Object.values<Gate>(GATES)) {
    const step = gate.stage === stage && gate !== except && gate.pending(situation, state);
    if (step) return step;
  }
  return undefined;
}

/** The evidence that a head really has, for the standup and the commit message. */
export function evidenceInWords(change: Change, head: string, hostedCi: boolean): string[] {
  const words = ALL.flatMap((gate) => gate.words?.(change, head, hostedCi) ?? []);
  if (changesNothing(change, head)) words.unshift('already done, so no change was needed');
  const ahead = change.tested?.head === head ? change.tested.ahead : [];
  if (ahead.length > 0) words.push(`tested in the merge train on top of ${someOf(ahead)}`);
  return [...(change.merging === head ? [] : ['merged by hand']), ...ownersPart(change), ...words];
}

export function statusesOf(state: ChangeWithHead, config: Config): CommitStatus[] {
  return JOB_GATES.flatMap((gate): CommitStatus[] => {
    const { tested } = state.change;
    const inTrain = tested?.head === state.head ? gate.passedInTrain?.(tested) : undefined;
    if (inTrain !== undefined) return [{ name: gate.job, state: 'success', description: oneLine(inTrain, 140) }];
    const evidence = evidenceFor(gate, state, config);
    if (!evidence) return [];
    const description = oneLine(gate.describeEvidence(evidence), 140);
    return [{ name: gate.job, state: letsThrough(gate, evidence) ? 'success' : 'failure', description }];
  });
}
