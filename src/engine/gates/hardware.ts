import type { Config, HardwareConfig } from '../../config/config.ts';
import { digest } from '../../model/digest.ts';
import { type Diff, isGateWork, isSpeculative, type Job, type OutcomeOf } from '../../model/job.ts';
import type { Change } from '../../model/ledger.ts';
import { isDocument, matcher } from '../../model/path-kinds.ts';
import type { Delay } from '../../model/plan.ts';
import { short } from '../../model/text/text.ts';
import { runnerDelay } from '../agents/cooldowns.ts';
import { clashSince } from '../change/failures/clash.ts';
import { fixStep } from '../change/failures/fix.ts';
import type { ChangeState } from '../change/state.ts';
import { hasRunningJob, runningJobs } from '../dispatch/jobs.ts';
import type { Situation } from '../situation.ts';
import { coolingDown } from '../troubles.ts';
import { type Evidence, latest, sameTree } from './evidence.ts';
import { jobGate } from './gate.ts';
import { diffOf } from './verify.ts';

/** The owner's hardware command, on the very tree that is to merge, or on the last of a batch. One runs at a time. */
export const hardwareGate = jobGate({
  job: 'hardware',
  outcome: 'measured',
  stage: 'front',
  applies(situation, state) {
    const diff = diffOf(situation, state);
    return diff ? needsHardware(state, diff, situation.config) : situation.config.hardware !== undefined;
  },
  key: ({ hardware }) => (hardware ? hardwareKey(hardware) : ''),
  carriesOver: false,
  passed: ({ pass }) => pass,
  mend: (situation, state, run) =>
    fixStep(situation, state, 'hardware', {
      summary: describeRun(run),
      job: run.job.id,
      clash: clashSince(
        state,
        (sha) =>
          latest(state.change, 'measured', (work) => work.kind === 'hardware' && work.sha === sha)?.pass === true,
      ),
    }),
  runner: ({ hardware }) => hardware?.runner,
  occupied: hardwareDelay,
  unavailable(situation, { change }) {
    const rig = coolingDown(situation.ledger, 'hardware', situation.now);
    if (rig) return { reason: 'cooldown', detail: `the hardware is unavailable: ${rig.detail}`, until: rig.until };
    // A gate that is already on its runner is not held up by what befell other jobs there.
    return hasRunningJob(change) ? undefined : runnerDelay(situation, situation.config.hardware?.runner);
  },
  labels: { heading: 'Hardware', fail: 'fail', pass: 'pass' },
  describeJob: (sha) => `testing ${short(sha)} on the hardware`,
  describeOutcome: describeRun,
  describeEvidence: describeRun,
  passedInTrain: ({ hardware }) => hardware,
});

/** A change's last run. A candidate's FAIL may be another change's doing, until an update has given the head that tree. */
export function lastOwnRun(change: Change): Evidence<'measured'> | undefined {
  const heads = change.jobs.flatMap(({ result }) => (result?.outcome.kind === 'updated' ? result.outcome.head : []));
  const isOwn = ({ work, result }: Job): boolean =>
    !isGateWork(work) ||
    !isSpeculative(work) ||
    (result?.outcome.kind === 'measured' && result.outcome.pass) ||
    sameTree(change, work.sha).some((sha) => heads.includes(sha));
  return latest({ jobs: change.jobs.filter(isOwn) }, 'measured');
}

export function hardwareKey(gate: HardwareConfig): string {
  return digest(gate.command);
}

function needsHardware({ task }: ChangeState, diff: Diff, { hardware }: Config): boolean {
  if (!hardware) return false;
  if (task.hardware) return true;
  const wanted = hardware.paths ? matcher(hardware.paths) : (path: string): boolean => !isDocument(path);
  const skipped = matcher(hardware.skip_paths);
  return diff.files.some((path) => wanted(path) && !skipped(path));
}

function hardwareDelay({ ledger, hardwareHolder, now }: Situation): Delay | undefined {
  const ours = runningJobs(ledger).find(({ job }) => job.work.kind === 'hardware');
  const holder = ours?.change?.task ?? hardwareHolder;
  // Nothing announces that another program has let go, so the next tick looks again.
  return holder === undefined
    ? undefined
    : { reason: 'hardware', detail: `the hardware is in use by ${holder}`, until: ours ? undefined : now };
}

function describeRun({ pass, numbers }: OutcomeOf<'measured'>): string {
  return `hardware ${pass ? 'PASS' : 'FAIL'}${numbers === '' ? '' : `: ${numbers}`}`;
}
