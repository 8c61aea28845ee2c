import type { Config } from '../config/location.ts';
import type { TrackedChange } from './forge.ts';
import type { CheckResult, Job, Work } from './job.ts';
import type { Task } from './task.ts';

/** All that a supervisor is told: the job folder's spec.json. */
export interface JobSpec<W extends Work = Work> {
  job: Job<W>;
  config: Config;
  /** The base branch's name. */
  base: string;
  /** The folder that worktrees and scratch checkouts go in. */
  worktrees: string;
  /** Absent for a job on the base. */
  assignment?: Assignment;
  /** What a watch asks the forge about. */
  tracked?: TrackedChange[];
}

export interface Assignment {
  task: Task;
  branch: string;
  worktree: string;
  /** The red base commit that it repairs. */
  repairs?: string;
  /** From the owner. */
  notes: string[];
  /** Why earlier attempts and rounds did not hold, oldest first. */
  setbacks: string[];
  /** What its authors said that they did. */
  summaries: string[];
  /** The results for the head under review. */
  checks: CheckResult[];
}
