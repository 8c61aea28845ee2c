import type { Config } from '../../config/config.ts';
import { screenSchema } from '../../config/screen.ts';
import { digest } from '../../model/digest.ts';
import { type CheckResult, type Diff, type Failure, isSpeculative, type Job, type OutcomeOf } from '../../model/job.ts';
import type { Change } from '../../model/ledger.ts';
import type { Task } from '../../model/task.ts';
import { plural, short, someOf } from '../../model/text/text.ts';
import { runnerDelay } from '../agents/cooldowns.ts';
import { checksOfTip, hasPassed, hasPassedBefore } from '../base/runs.ts';
import { clashSince } from '../change/failures/clash.ts';
import { fixStep, waitForRepair, waitOutOutage } from '../change/failures/fix.ts';
import type { ChangeWithHead } from '../change/state.ts';
import { start, type Step, update, wait } from '../change/step.ts';
import type { Situation } from '../situation.ts';
import { stackOf, unmergedUnder } from '../stack/stack.ts';
import { checksAsRun, type Evidence, latest, sameChange, sameTree } from './evidence.ts';
import { evidenceFor, type Gate, jobGate } from './gate.ts';
import { failedCheck, failureOf, isBelieved, mayHaveFlaked, stands } from './reruns.ts';

const USUAL_SCREEN = JSON.stringify(screenSchema.parse(undefined));

/** The owner's checks and the task's runnable proofs. Its job also finds the facts that other gates are decided from. */
export const verifyGate = jobGate({
  job: 'verify',
  outcome: 'checked',
  stage: 'local',
  applies: () => true,
  key: verifyKey,
  carriesOver: false,
  disregards: ({ pass, diff, job }, change, config) => (pass ? !diff : needsRerun(job, change, config)),
  passed: ({ pass }) => pass,
  mend: (situation, state, verify) =>
    rerunIfFlaky(situation, state, verify) ??
    blameLocalBase(situation, state, verify) ??
    blameStack(situation, state, verify) ??
    fixStep(situation, state, 'ci', failureToMend(state, verify)),
  runner: (config) => config.checks_runner,
  labels: { heading: 'Checks', fail: 'fail', pass: 'pass' },
  describeJob: (sha) => `verifying ${short(sha)}`,
  describeOutcome: describeChecks,
  describeEvidence: (verify) => (verify.pass ? passedChecks(verify) : describeChecks(verify)),
  describeMerged: (verify) => (verify?.pass && verify.checks.length > 0 ? passedChecks(verify) : undefined),
});

/** The change marks its own task done. An update adds a mark that is missing. */
export const markGate: Gate = {
  stage: 'local',
  pending: (situation, state) =>
    diffOf(situation, state)?.marked === false ? update(state.head, situation.git.tip) : undefined,
};

/** What the head does to the base. Unknown until it has been verified. */
export function diffOf({ config }: Situation, state: ChangeWithHead): Diff | undefined {
  return evidenceFor(verifyGate, state, config)?.diff;
}

/** The passed verify of a head, whatever the commands were then. */
export function verificationOf(change: Change, sha: string): Evidence<'checked'> | undefined {
  const commits = sameTree(change, sha);
  const found = latest(change, 'checked', (work) => 'key' in work && commits.includes(work.sha));
  return found?.pass ? found : undefined;
}

/** The checks that failed on this change and then passed on the same tree. */
export function flakesOf(change: Change, head: string): CheckResult[] {
  const heads = sameChange(change, head).filter((sha) => verificationOf(change, sha));
  return change.jobs.flatMap(({ work, result }) =>
    work.kind === 'verify' && heads.includes(work.sha) ? (failedCheck(result?.outcome) ?? []) : [],
  );
}

export function verifyKey(config: Config, task: Task): string {
  const { enabled, tests, settings, mutant_time } = config.audit;
  // Verify reads the change for the audit and the screen. The usual settings add nothing, so that stored evidence keeps its key.
  const audit = enabled && tests.length + settings.length === 0 ? [] : [enabled, tests, settings];
  const screen = JSON.stringify(config.screen) === USUAL_SCREEN ? [] : [config.screen];
  return digest([
    checksAsRun(config),
    task.proofs.map((proof) => proof.command),
    task.fingerprint,
    ...audit,
    ...(mutant_time === 0 ? ['no planted faults'] : []),
    ...screen,
  ]);
}

/**
 * Failed checks start their reruns afresh after `retry`, since the machine may have been at fault, and after a fixer
 * has found nothing to change. A BLOCK or a FAIL stands.
 */
function needsRerun(job: Job, { jobs, retryFrom }: Change, config: Config): boolean {
  const doubted = jobs.findLastIndex(({ result }) => result?.outcome.kind === 'unchanged');
  const counted = jobs.slice(Math.max(retryFrom, doubted + 1));
  return !counted.includes(job) || !isBelieved(job, counted, config);
}

function failureToMend(state: ChangeWithHead, verify: Evidence<'checked'>): Failure {
  const check = failedCheck(verify);
  return {
    summary: describeChecks(verify),
    output: check && failureOf(check).output,
    job: verify.job.id,
    clash: clashSince(state, (sha) => verificationOf(state.change, sha) !== undefined),
  };
}

/** No fixer is spent on a failed check until the base under the change has passed it, and it can still be passed now. */
function blameLocalBase(
  situation: Situation,
  { change, task, facts, head }: ChangeWithHead,
  verify: Evidence<'checked'>,
): Step | undefined {
  const check = failedCheck(verify);
  if (check?.source !== 'check') return undefined;
  const again = (): Step => start({ kind: 'verify', sha: head, key: verifyKey(situation.config, task) });
  if (change.repairs !== undefined) {
    // The base has passed since, so what the repair failed by may have been an outage that is over.
    const isOver = checksOfTip(situation).some((job) => hasPassed(job) && job.started_at > verify.job.started_at);
    return isOver ? again() : outageStep(situation, change, check);
  }
  if (situation.base.state === 'red') return waitForRepair(situation);

  const { green, mended_at = 0, passed_at = 0 } = situation.ledger.base;
  const { work, started_at } = verify.job;
  // A candidate's parent is no commit of the base, and nor is a stack's start.
  const measured = verify.job.start === undefined ? verify.diff?.base : facts.start?.base;
  const under = (isSpeculative(work) ? undefined : measured) ?? change.base;
  if (!green.includes(under) && under !== situation.git.tip) return update(head, situation.git.tip);
  if (green.includes(under)) {
    // The runs that failed in an outage do not count towards its reruns.
    const since = change.jobs.filter((job) => job.started_at >= mended_at);
    if (started_at < mended_at || (!isSpeculative(work) && !stands(situation, verify.job, since))) return again();
    if (started_at <= passed_at) return undefined;
  }
  return wait({
    reason: 'base-check',
    detail: `${describeChecks(verify)}; seeing whether ${situation.git.base} fails too`,
    until: runnerDelay(situation, situation.config.checks_runner)?.until,
  });
}

/** Changes that each pass may fail together. That is found and mended when they merge, and not by the task on top of them. */
function blameStack(situation: Situation, { change }: ChangeWithHead, verify: Evidence<'checked'>): Step | undefined {
  const stack = verify.diff?.startFails ? stackOf(situation, change) : undefined;
  if (!stack) return undefined;
  const on = unmergedUnder(situation.ledger, stack);
  return wait({
    reason: 'dependency',
    detail: `after ${someOf(on)}: the checks fail there without this change too`,
    on,
  });
}

function rerunIfFlaky(
  situation: Situation,
  { change, head }: ChangeWithHead,
  { job }: Evidence<'checked'>,
): Step | undefined {
  const { work } = job;
  const isDue = work.kind === 'verify' && work.sha === head && !isSpeculative(work);
  return isDue && mayHaveFlaked(situation, job, change.jobs)
    ? start({ kind: 'verify', sha: head, key: work.key })
    : undefined;
}

/** A repair that leaves the same failure on a base that no commit broke may be up against an outage, so it gets no fixer. */
function outageStep(situation: Situation, { task, retryFrom }: Change, { command }: CheckResult): Step | undefined {
  if (retryFrom > 0 || !hasPassedBefore(situation)) return undefined;
  const runs = checksOfTip(situation);
  const last = runs.findLast(({ result }) => result?.outcome.kind === 'checked');
  if (!last && runs.some(({ result }) => !result))
    return wait({ reason: 'base-check', detail: `${command} failed; seeing whether ${situation.git.base} fails too` });
  if (failedCheck(last?.result?.outcome)?.command !== command) return undefined;
  return waitOutOutage(task, command);
}

function describeChecks({ pass, checks }: OutcomeOf<'checked'>): string {
  if (pass) return 'checks passed';
  const failed = checks.filter((check) => !check.pass);
  return failed.map((check) => failureOf(check).summary).join('; ');
}

function passedChecks({ checks }: Evidence<'checked'>): string {
  const proofs = checks.filter((check) => check.source === 'proof').length;
  const own = plural(checks.length - proofs, 'check');
  return `${own}${proofs > 0 ? ` and ${plural(proofs, 'proof')}` : ''} passed`;
}
