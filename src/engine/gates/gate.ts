import type { Config } from '../../config/config.ts';
import type { GateJobKind, Outcome, OutcomeOf, Work } from '../../model/job.ts';
import type { Change, Tested } from '../../model/ledger.ts';
import type { Delay } from '../../model/plan.ts';
import type { Task } from '../../model/task.ts';
import type { ChangeWithHead } from '../change/state.ts';
import { start, type Step } from '../change/step.ts';
import type { Situation } from '../situation.ts';
import { type Evidence, latest, sameChange, sameTree } from './evidence.ts';

/**
 * Where a gate stands on a change's way.
 * - `screen`: before any failure is answered, since a diagnoser too is shown the change.
 * - `local`: before anything is pushed.
 * - `review`: beside CI, or before the push if a fixer has edited the change.
 * - `forge`: once it is published and reviewed.
 * - `owner`: the last word before the merge queue.
 * - `front`: last, at the front of the queue. The head contains the base, unless `merge.up_to_date` is off or the
 *   forge's own queue is to test it.
 */
export type Stage = 'screen' | 'local' | 'review' | 'forge' | 'owner' | 'front';

/** Something that a change must pass before it merges. */
export interface Gate {
  stage: Stage;
  /** The answer to its having failed on this head, if it has. */
  failure?(situation: Situation, state: ChangeWithHead): Step | undefined;
  /** What the head needs next, unless it has passed or the gate does not apply. Unknown is never a pass. */
  pending(situation: Situation, state: ChangeWithHead): Step | undefined;
  /** What a merged head had of it, for the standup and the commit message. */
  words?(change: Change, head: string, hostedCi: boolean): string | undefined;
}

/** A gate whose evidence is the outcome of a job. */
export interface JobGateRules<Kind extends Outcome['kind'] = Outcome['kind']> {
  job: GateJobKind;
  outcome: Kind;
  stage: Stage;
  applies(situation: Situation, state: ChangeWithHead): boolean;

  /** All that its evidence depends on besides the commit. Evidence with another key stops counting by itself. */
  key(config: Config, task: Task): string;
  /** Whether evidence holds across the orchestrator's own conflict-free update. If not, it holds for one tree. */
  carriesOver: boolean;
  /** A further reason to disregard evidence that has the right commit and key. */
  disregards?(evidence: Evidence<Kind>, change: Change, config: Config, head: string): boolean;
  passed(outcome: OutcomeOf<Kind>): boolean;
  /** Evidence that is no pass lets the change go on all the same, once `mend` has nothing to do about it. */
  findingsMayStand?: boolean;
  mend(situation: Situation, state: ChangeWithHead, evidence: Evidence<Kind>): Step | undefined;

  /** Where a job with no agent runs, if not on this machine. */
  runner?(config: Config): string | undefined;
  /** Why its job has no slot now. */
  occupied?(situation: Situation): Delay | undefined;
  /** At the `front`: why it cannot be had for a while, so that the change would only be in the way there. */
  unavailable?(situation: Situation, state: ChangeWithHead): Delay | undefined;

  /** Its column in a table of evidence, and a word each for a failure and a pass. */
  labels: { heading: string; fail: string; pass: string };
  describeJob(sha: string): string;
  describeOutcome(outcome: OutcomeOf<Kind>): string;
  /** For its commit status, and for a merged head. */
  describeEvidence(evidence: Evidence<Kind>): string;
  /** In words, a pass that the train has for a head from another commit's run. */
  passedInTrain?(tested: Tested): string | undefined;
  /** For a merged head, where that is not just `describeEvidence`. */
  describeMerged?(evidence: Evidence<Kind> | undefined): string | undefined;
}

export type JobGate<Kind extends Outcome['kind'] = Outcome['kind']> = Gate & JobGateRules<Kind>;

export function jobGate<Kind extends Outcome['kind']>(rules: JobGateRules<Kind>): JobGate<Kind> {
  return {
    ...rules,
    failure(situation, state) {
      const evidence = evidenceFor(rules, state, situation.config);
      return evidence && isFailure(rules, evidence) ? rules.mend(situation, state, evidence) : undefined;
    },
    pending(situation, state) {
      const { config } = situation;
      const evidence = evidenceFor(rules, state, config);
      if ((evidence && letsThrough(rules, evidence)) || !rules.applies(situation, state)) return undefined;
      return start({ kind: rules.job, sha: state.head, key: rules.key(config, state.task) });
    },
    words(change, head) {
      const inTrain = change.tested?.head === head ? rules.passedInTrain?.(change.tested) : undefined;
      if (inTrain !== undefined) return inTrain;
      const evidence = lastEvidence(rules, change, head);
      return rules.describeMerged ? rules.describeMerged(evidence) : evidence && rules.describeEvidence(evidence);
    },
  };
}

export function letsThrough<Kind extends Outcome['kind']>(gate: JobGateRules<Kind>, evidence: Evidence<Kind>): boolean {
  return gate.findingsMayStand === true || !isFailure(gate, evidence);
}

/** Not one that the owner has overruled, which only a review's can be. */
function isFailure<Kind extends Outcome['kind']>(gate: JobGateRules<Kind>, evidence: Evidence<Kind>): boolean {
  return !gate.passed(evidence) && evidence.job.overruled === undefined;
}

/** What is known to hold for a head. */
export function evidenceFor<Kind extends Outcome['kind']>(
  gate: JobGateRules<Kind>,
  state: ChangeWithHead,
  config: Config,
): Evidence<Kind> | undefined {
  const evidence = latest(state.change, gate.outcome, speaksFor(gate, state, config));
  return evidence && !gate.disregards?.(evidence, state.change, config, state.head) ? evidence : undefined;
}

/** What a gate last found on a head, whatever its key was then. */
export function lastEvidence<Kind extends Outcome['kind']>(
  gate: JobGateRules<Kind>,
  change: Change,
  head: string,
): Evidence<Kind> | undefined {
  const heads = headsFor(gate, change, head);
  return latest(change, gate.outcome, (work) => work.kind === gate.job && heads.includes(work.sha));
}

/** A test for the work whose evidence holds for this head. */
export function speaksFor(
  gate: Pick<JobGateRules, 'job' | 'key' | 'carriesOver'>,
  { change, task, head }: ChangeWithHead,
  config: Config,
): (work: Work) => boolean {
  const heads = headsFor(gate, change, head);
  return (work) => work.kind === gate.job && heads.includes(work.sha) && work.key === gate.key(config, task);
}

/** The commits whose evidence counts for `head`. */
export function headsFor(
  gate: Pick<JobGateRules, 'carriesOver'>,
  change: Pick<Change, 'jobs'>,
  head: string,
): string[] {
  return gate.carriesOver ? sameChange(change, head) : sameTree(change, head);
}
