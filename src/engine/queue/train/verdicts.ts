import type { Ci } from '../../../model/forge.ts';
import type { Job, Outcome } from '../../../model/job.ts';
import { someOf } from '../../../model/text/text.ts';
import { goingNowhere } from '../../change/failures/blockers.ts';
import { describeOutcome } from '../../explain/job-words.ts';
import { isLeftOutOfCi } from '../../gates/expected-ci.ts';
import { evidenceFor, type JobGateRules, speaksFor } from '../../gates/gate.ts';
import { rerunStep } from '../../gates/reruns.ts';
import { describeFlags, standingFlags } from '../../gates/screen.ts';
import { verifyGate } from '../../gates/verify.ts';
import type { Situation } from '../../situation.ts';
import { demandsOf } from '../mode.ts';
import { type Car, isOwnHead, postingOf } from './car.ts';

/** What is known of a car's tree at one gate. A failure has had its reruns, and comes with its words. */
export type Verdict = 'pass' | 'pending' | { failure: string };

export function checksVerdict(situation: Situation, car: Car): Verdict {
  const flags = car.tested ? standingFlags(situation, { ...car.state, head: car.tested.sha }) : [];
  return flags.length > 0 ? { failure: describeFlags(flags) } : jobVerdict(verifyGate, situation, car);
}

export function jobVerdict<Kind extends Outcome['kind']>(
  gate: JobGateRules<Kind>,
  { config }: Situation,
  car: Car,
): Verdict {
  if (!car.tested) return 'pending';
  const state = { ...car.state, head: car.tested.sha };
  const evidence = evidenceFor(gate, state, config);
  if (evidence) return gate.passed(evidence) ? 'pass' : { failure: gate.describeOutcome(evidence) };
  const aboutIt = speaksFor(gate, state, config);
  const broken = isOwnHead(car) ? undefined : breakdown(state.change.jobs.filter(({ work }) => aboutIt(work)));
  return broken === undefined ? 'pending' : { failure: broken };
}

/** Why these jobs are not to be tried again. A change ahead may be the cause, so it costs the change no attempt. */
export function breakdown(jobs: Job[]): string | undefined {
  const failed = jobs.findLast(({ result }) => result?.outcome.kind === 'failed')?.result;
  return failed ? describeOutcome(failed.outcome) : goingNowhere(jobs);
}

export function ciVerdict(situation: Situation, car: Car): Verdict {
  const { candidate, state } = car;
  const ci = candidate?.pull?.state === 'open' ? candidate.pull.ci : undefined;
  if (isGreen(ci) || !expectsCi(situation, car)) return 'pass';
  if (isOwnHead(car)) return state.pull?.head === state.head && isGreen(state.pull.ci) ? 'pass' : 'pending';
  if (!candidate || ci?.state !== 'fail') return 'pending';
  const rerun = rerunStep(situation, ci, candidate.commit, postingOf(state.change, candidate)?.rerun);
  return rerun ? 'pending' : { failure: `CI failed: ${someOf(ci.checks)}` };
}

/** Whether its tree has passed all but the hardware. */
export function hasPassed(situation: Situation, car: Car): boolean {
  return checksVerdict(situation, car) === 'pass' && ciVerdict(situation, car) === 'pass';
}

/** Where no CI runs, a candidate never leaves this machine. */
export function expectsCi(situation: Situation, { state }: Car): boolean {
  const { snapshot, config } = situation;
  if (!snapshot?.hosted) return false;
  const wanted = config.ci !== 'none' && !isLeftOutOfCi(state.change);
  return wanted || demandsOf(situation).checks || state.pull?.ci.state !== 'off';
}

function isGreen(ci: Ci | undefined): boolean {
  return ci?.state === 'pass' || ci?.state === 'off';
}
