import type { Config } from '../../config/config.ts';
import { digest } from '../../model/digest.ts';
import type { Diff, OutcomeOf } from '../../model/job.ts';
import type { Change } from '../../model/ledger.ts';
import type { Task } from '../../model/task.ts';
import { plural, short } from '../../model/text.ts';
import { runnerDelay } from '../agents/cooldowns.ts';
import { fixStep, waitForRepair } from '../change/fix.ts';
import type { ChangeWithHead } from '../change/state.ts';
import { type Step, update, wait } from '../change/step.ts';
import type { Situation } from '../situation.ts';
import { type Evidence, latest } from './evidence.ts';
import { evidenceFor, type Gate, jobGate } from './gate.ts';

/** The owner's checks and the task's runnable proofs. Its job also finds the facts that other gates are decided from. */
export const verifyGate = jobGate({
  job: 'verify',
  outcome: 'checked',
  stage: 'local',
  applies: () => true,
  key: verifyKey,
  carriesOver: false,
  // After `retry`, failed checks run again, since the machine may have been at fault. A BLOCK or a FAIL stands.
  disregards: ({ pass, diff, job }, change) => (pass ? !diff : change.jobs.indexOf(job) < change.retryFrom),
  passed: ({ pass }) => pass,
  mend: (situation, state, verify) =>
    blameLocalBase(situation, state, verify) ??
    fixStep(situation, state, 'ci', { summary: describeChecks(verify), job: verify.job.id }),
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
  const found = latest(change, 'checked', (work) => 'sha' in work && work.sha === sha);
  return found?.pass ? found : undefined;
}

export function verifyKey(config: Config, task: Task): string {
  return digest([config.checks, task.proofs.map((proof) => proof.command), task.fingerprint]);
}

/** No fixer is spent on a failed check until the base under the change is known to pass it. */
function blameLocalBase(
  situation: Situation,
  { change, head }: ChangeWithHead,
  verify: Evidence<'checked'>,
): Step | undefined {
  const under = verify.diff?.base ?? change.base;
  const shareable = verify.checks.some((check) => !check.pass && check.source === 'check');
  if (!shareable || change.repairs !== undefined || situation.ledger.base.green.includes(under)) return undefined;
  if (situation.base.state === 'red') return waitForRepair(situation);
  if (under !== situation.git.tip) return update(head, situation.git.tip);
  return wait({
    reason: 'base-check',
    detail: `${describeChecks(verify)}; seeing whether ${situation.git.base} fails too`,
    until: runnerDelay(situation, situation.config.checks_runner)?.until,
  });
}

function describeChecks({ pass, checks }: OutcomeOf<'checked'>): string {
  if (pass) return 'checks passed';
  const failed = checks.filter((check) => !check.pass);
  return failed.map((check) => (check.source === 'roadmap' ? check.output : `${check.command} failed`)).join('; ');
}

function passedChecks({ checks }: Evidence<'checked'>): string {
  const proofs = checks.filter((check) => check.source === 'proof').length;
  const own = plural(checks.length - proofs, 'check');
  return `${own}${proofs > 0 ? ` and ${plural(proofs, 'proof')}` : ''} passed`;
}
