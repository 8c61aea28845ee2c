import type { GateWork } from '../../../model/job.ts';
import type { Step } from '../../change/step.ts';
import { isRunning } from '../../dispatch/jobs.ts';
import type { Evidence } from '../../gates/evidence.ts';
import { evidenceFor, speaksFor } from '../../gates/gate.ts';
import { hardwareGate } from '../../gates/hardware.ts';
import { firstPending } from '../../gates/table.ts';
import type { Situation } from '../../situation.ts';
import { type Car, taskOf } from './car.ts';
import { hasPassed, jobVerdict } from './verdicts.ts';

/** How the train stands at the hardware gate, which takes one run at a time. */
export interface Batches {
  /** The run that has passed for each car that needs one: its own, or that of the last car of its batch. */
  passed: Map<Car, Evidence<'measured'>>;
  /** The cars that need a run and have none that passed, front first. */
  due: Car[];
  /** The run that is under way or is next, and the tasks that it is for. */
  next?: { car: Car; batch: string[] };
}

export function batchesOf(situation: Situation, cars: Car[]): Batches {
  const size = situation.config.hardware?.batch ?? 1;
  const gated = cars.filter(({ state }) => hardwareGate.applies(situation, state));
  if (gated.length === 0) return { passed: new Map(), due: [] };
  const unproven = cars.findIndex((car) => !hasPassed(situation, car));
  const proven = gated.filter((car) => unproven === -1 || cars.indexOf(car) < unproven);

  const passed: Batches['passed'] = new Map();
  for (const [place, car] of proven.entries()) {
    const run = runOf(situation, car) ?? (size > 1 ? runBehind(situation, car, proven.slice(place + 1)) : undefined);
    if (run?.pass) passed.set(car, run);
  }
  const due = gated.filter((car) => !passed.has(car));
  const last = due.find((car) => isOnHardware(situation, car)) ?? nextToRun(situation, due, proven);
  return { passed, due, next: last && { car: last, batch: due.slice(0, due.indexOf(last) + 1).map(taskOf) } };
}

/** What the table's `front` gates still want of a car's head or its tree. A batch that has passed stands for the hardware. */
export function pendingAtFront(situation: Situation, car: Car, { passed }: Batches): Step | undefined {
  const { state, tested } = car;
  const except = passed.has(car) ? hardwareGate : undefined;
  const pending = (head: string): Step | undefined => firstPending('front', situation, { ...state, head }, except);
  return pending(state.head) ?? (tested && pending(tested.sha));
}

/** For the commit message and the status. */
export function batchInWords(car: Car, run: Evidence<'measured'>): string {
  const others = batchOf(run).filter((task) => task !== taskOf(car));
  return hardwareGate.describeEvidence(run) + (others.length > 0 ? `, in a batch with ${others.join(', ')}` : '');
}

/** The last car of a full batch or, once a run has failed, the middle one of those that may be the cause. */
function nextToRun(situation: Situation, due: Car[], proven: Car[]): Car | undefined {
  const batch = due.filter((car) => proven.includes(car)).slice(0, situation.config.hardware?.batch);
  const failed = batch.findIndex((car) => typeof jobVerdict(hardwareGate, situation, car) === 'object');
  return failed === -1 ? batch.at(-1) : batch[Math.floor((failed - 1) / 2)];
}

/** It counts only while the car that was run is still behind this one, with the tree that was run. */
function runBehind(situation: Situation, car: Car, behind: Car[]): Evidence<'measured'> | undefined {
  return behind.map((other) => runOf(situation, other)).find((run) => run?.pass && batchOf(run).includes(taskOf(car)));
}

function runOf({ config }: Situation, { state, tested }: Car): Evidence<'measured'> | undefined {
  return tested && evidenceFor(hardwareGate, { ...state, head: tested.sha }, config);
}

function isOnHardware({ config }: Situation, { state, tested }: Car): boolean {
  const aboutIt = tested && speaksFor(hardwareGate, { ...state, head: tested.sha }, config);
  return state.change.jobs.some((job) => isRunning(job) && aboutIt?.(job.work));
}

function batchOf({ job }: Evidence<'measured'>): string[] {
  return (job.work as GateWork).batch ?? [];
}
