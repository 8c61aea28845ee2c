import type { Ci } from '../../../model/forge.ts';
import type { GateWork } from '../../../model/job.ts';
import { short, someOf } from '../../../model/text/text.ts';
import { MINUTE } from '../../../model/time.ts';
import { troubleWith } from '../../../model/trouble.ts';
import { nextSteps, type Progress } from '../../change/next-steps.ts';
import { start, type Step, wait } from '../../change/step.ts';
import { runningUpdate } from '../../dispatch/jobs.ts';
import { evidenceFor, type JobGateRules } from '../../gates/gate.ts';
import { hardwareGate } from '../../gates/hardware.ts';
import { rerunStep } from '../../gates/reruns.ts';
import { diffOf, verifyGate } from '../../gates/verify.ts';
import type { Situation } from '../../situation.ts';
import { backoffDelay, deliveryTrouble } from '../../troubles.ts';
import { demandsOf } from '../mode.ts';
import type { Batches } from './batch.ts';
import { type Candidate, type Car, isOwnHead, postingOf, taskOf } from './car.ts';
import { checksVerdict, ciVerdict, expectsCi } from './verdicts.ts';

/** How long the front waits for a first check on its candidate. CI may not be set up to run on such a branch at all. */
const CI_START = 2 * MINUTE;

/** What it takes to build a car's tree and to test it, beside the change's own gates. */
export function treeSteps(situation: Situation, car: Car, batches: Batches): Step[] {
  const { state, onto, ahead, tested } = car;
  if (tested) return [...candidateSteps(situation, car), ...hardwareSteps(situation, car, batches)];
  return onto === undefined ? [] : [start({ kind: 'candidate', sha: state.head, onto, ahead })];
}

/** Whether the front can merge as its candidate's tree, with no update. After an update to that tree, its results still hold. */
export function mayMergeAsCandidate(situation: Situation, car: Car): boolean {
  const { candidate, state } = car;
  if (!candidate || runningUpdate(state.change) || touchesOtherFiles(situation, state, candidate)) return false;
  if (!situation.snapshot?.hosted) return true;
  const trouble = deliveryTrouble(situation.ledger, state.change);
  const unmergeable = state.pull?.mergeable === 'conflict' || trouble?.cause === 'conflict';
  if (candidate.merges !== 'plainly' || unmergeable || demandsOf(situation).upToDate) return false;
  return ciVerdict(situation, car) === 'pass' || situation.now < ciDeadline(situation, car, candidate);
}

/** The gates were decided from what the head does. On top of a rename, say, it may touch other files. */
function touchesOtherFiles(situation: Situation, state: Car['state'], { commit }: Candidate): boolean {
  const there = evidenceFor(verifyGate, { ...state, head: commit }, situation.config)?.diff;
  const own = diffOf(situation, state);
  if (!there || !own) return false;
  return (
    !there.marked || there.files.length !== own.files.length || there.files.some((one) => !own.files.includes(one))
  );
}

/**
 * Whether to update the front before its own CI has ended, since the update would restart that CI anyway.
 * This is done once a turn, or a base that keeps moving would never let the CI end.
 */
export function mayUpdateEarly({ ledger }: Situation, { state, progress }: Car): boolean {
  return progress.stage === 'testing' && !runningUpdate(state.change) && !ledger.front?.updates;
}

/** CI has passed on the tree that will merge. It need not run on the head as well, unless the forge wants that. */
export function withCandidatesCi(situation: Situation, { state, progress, candidate }: Car): Progress {
  const { pull } = state;
  const ci = candidate?.pull?.state === 'open' ? candidate.pull.ci : undefined;
  if (progress.stage !== 'testing' || !pull || !isUndecided(pull.ci) || ci?.state !== 'pass') return progress;
  return demandsOf(situation).checks ? progress : nextSteps(situation, { ...state, pull: { ...pull, ci } });
}

function candidateSteps(situation: Situation, car: Car): Step[] {
  const { candidate } = car;
  if (!candidate || isOwnHead(car)) return [];
  const verify = checksVerdict(situation, car) === 'pending' ? [start(gateWork(verifyGate, situation, car))] : [];
  const awaited = expectsCi(situation, car) && ciVerdict(situation, car) === 'pending';
  return [...verify, ...(awaited ? ciSteps(situation, car, candidate) : [])];
}

/** A candidate that gets no word from CI keeps its place, and is tested on its own head at the front. */
function ciSteps(situation: Situation, car: Car, candidate: Candidate): Step[] {
  const { branch, commit: sha, pull, job } = candidate;
  const posted = postingOf(car.state.change, candidate);
  if (posted?.at === undefined) {
    const pause = backoffDelay(troubleWith(situation.ledger, 'publish-candidate', branch), taskOf(car), situation.now);
    if (!pause) return [{ kind: 'publish-candidate', branch, sha }];
    return pause.remedy === undefined ? [wait(pause)] : [];
  }
  // GitHub starts no CI on a pull request that conflicts, as one may whose base moved just before it was opened.
  if (pull?.mergeable === 'conflict' && pull.ci.state === 'silent' && job.base !== situation.git.tip)
    return [start(job.work)];
  const rerun = pull?.ci.state === 'fail' && rerunStep(situation, pull.ci, sha, posted.rerun);
  if (rerun) return [rerun.kind === 'rerun' ? { ...rerun, candidate: true } : rerun];
  const until = ciDeadline(situation, car, candidate);
  const late = situation.now >= posted.at + situation.config.limits.ci_timeout;
  if (late && situation.now >= until) return [];
  const place = car.ahead.length > 0 ? `, on top of ${someOf(car.ahead)}` : '';
  const absent = pull?.ci.state === 'silent' && pull.ci.checks.length > 0 ? `. Not run: ${someOf(pull.ci.checks)}` : '';
  const detail = `waiting for CI on its candidate ${short(sha)} (#${posted.pr})${place}${absent}`;
  return [wait({ reason: 'ci', detail, until: until > situation.now ? until : undefined })];
}

/** Until when a verdict on a candidate is worth waiting for. */
function ciDeadline({ config }: Situation, { state }: Car, candidate: Candidate): number {
  const { at, rerun } = postingOf(state.change, candidate) ?? {};
  if (at === undefined) return 0;
  const running = candidate.pull?.state === 'open' && candidate.pull.ci.state !== 'silent';
  return Math.max(at, rerun?.at ?? 0) + (running ? config.limits.ci_timeout : CI_START);
}

function hardwareSteps(situation: Situation, car: Car, { due, next }: Batches): Step[] {
  if (!next || !due.includes(car)) return [];
  if (next.car !== car) {
    const other = taskOf(next.car);
    const detail = next.batch.includes(taskOf(car))
      ? `on the hardware in a batch that ends with ${other}`
      : `its turn on the hardware comes after ${other}`;
    return [wait({ reason: 'hardware', detail, on: [other] })];
  }
  const unavailable = hardwareGate.unavailable?.(situation, car.state);
  const batch = next.batch.length > 1 ? next.batch : undefined;
  return [unavailable ? wait(unavailable) : start({ ...gateWork(hardwareGate, situation, car), batch })];
}

function gateWork(gate: Pick<JobGateRules, 'job' | 'key'>, { config }: Situation, car: Car): GateWork {
  const { state, candidate, ahead } = car;
  const work = { kind: gate.job, sha: state.head, key: gate.key(config, state.task) };
  if (!candidate || isOwnHead(car)) return work;
  return { ...work, sha: candidate.commit, candidate: { head: state.head, parent: candidate.parent, ahead } };
}

function isUndecided({ state }: Ci): boolean {
  return state === 'pending' || state === 'silent';
}
