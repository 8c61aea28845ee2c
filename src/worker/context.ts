import type { Assignment, JobSpec } from '../engine/dispatch/job-spec.ts';
import type { AgentRun } from '../model/agent.ts';
import type { Outcome } from '../model/job.ts';
import type { FollowUp } from '../model/proposal.ts';
import type { JobFolder } from '../store/job-folder.ts';
import type { JobLog } from './supervisor/job-log.ts';

/** What every kind of job works with. */
export interface JobContext {
  /** The owner's checkout. */
  root: string;
  spec: JobSpec;
  folder: JobFolder;
  log: JobLog;
  /** Aborts, with a `Stopped` as its reason, when the job is cancelled or out of time. */
  signal: AbortSignal;
  /** Ends all that the job has started so far. False if some of it will not go. */
  endProcesses: () => Promise<boolean>;
  runs: AgentRun[];
  /** Marks its programs, where this process does other work too and so cannot carry the mark itself. */
  env?: Record<string, string>;
  followUps?: FollowUp[];
  contamination?: string;
  /** For the result's field of that name. */
  output?: string;
}

/** Thrown to end a job early, with this outcome. */
export class Stopped extends Error {
  readonly outcome: Outcome;

  constructor(outcome: Outcome) {
    super(outcome.kind);
    this.outcome = outcome;
  }
}

export function failure(reason: string): Stopped {
  return new Stopped({ kind: 'failed', reason });
}

/** As `AbortSignal.timeout`, but it aborts with a job's failure. */
export function failsAfter(ms: number, reason: string): AbortSignal {
  const late = new AbortController();
  setTimeout(() => late.abort(failure(reason)), ms).unref();
  return late.signal;
}

export function assignmentOf({ spec }: Pick<JobContext, 'spec'>): Assignment {
  if (!spec.assignment) throw new Error(`job ${spec.job.id} has no task`);
  return spec.assignment;
}

/** None for a job on the base, such as a check or a tester's. */
export function taskIdOf({ assignment, job }: JobSpec): string | undefined {
  return assignment?.task.id ?? (job.work.kind === 'plan-review' ? job.work.kind : undefined);
}

/** What every program in a job is told about it. */
export function jobVariables({ spec, folder, env }: JobContext): Record<string, string> {
  return {
    ...env,
    ORCHESTRATOR_TASK: taskIdOf(spec) ?? '',
    ORCHESTRATOR_ARTIFACTS: folder.artifacts,
    ORCHESTRATOR_SLOT: String(spec.job.slot),
  };
}
