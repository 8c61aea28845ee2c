import type { AgentRun } from './agent.ts';
import type { Allowance } from './allowance.ts';
import type { Job } from './job.ts';

export const LEDGER_VERSION = 1;
export const BRANCH_PREFIX = 'orchestrator/';

/**
 * All that cannot be observed again. Times are epoch milliseconds. Tasks are kept in lists, not under their ids,
 * because an id is the user's text and may be `__proto__`.
 */
export interface Ledger {
  version: 1;
  mode: 'running' | 'paused' | 'draining';
  next_job: number;
  /** The local forge's next change number. */
  next_change: number;
  changes: Change[];
  finished: Finished[];
  /** Jobs that belong to no task: checks of the base, and the watch on CI. */
  chores: Job[];
  /** What the owner has said about tasks, started or not. */
  decisions: Decision[];
  /** The change at the front of the merge queue. `updates` counts those made while it has been there. */
  front?: { task: string; since: number; updates: number };
  base: BaseRecord;
  allowance: Allowance;
  /** Halts everything until `resume`. */
  contamination?: { task: string; job: string; detail: string };
  /** How the ledger was recovered from damage. It halts nothing, and is shown until `resume`. */
  recovered?: string;
  /** A rate limit, remembered across ticks. */
  forge_not_before?: number;
}

/** A task that has been started, or a pull request that has been adopted. */
export interface Change {
  task: string;
  title: string;
  /** The file that had its task at dispatch, and the PLAN that `run` was given then, if any. */
  file?: string;
  plan?: string;
  /** Set when the task is not the roadmap's: a repair of the base, or a pull request adopted without a task. */
  brief?: string;
  /** The red base commit that it repairs. */
  repairs?: string;
  /** `branch` is the pull request's own, which is pushed to but never deleted. `lineage` is who drafted it. */
  adopted?: { branch: string; lineage?: string };
  branch: string;
  worktree: string;
  started_at: number;
  /** The newest base commit known to be in the branch. */
  base: string;
  jobs: Job[];
  /** How many of `jobs` came before the owner's last `retry`, and so count toward no limit. */
  forgiven: number;
  /** Heads that the owner has approved. */
  approved: string[];
  /** Recorded before the first push. */
  publishing?: boolean;
  pr?: number;
  url?: string;
  pushed?: { sha: string; at: number };
  /** The commit statuses last shown on the forge. */
  shown?: string;
  rerun?: Rerun;
  /** Its place in the merge queue. */
  queued_at?: number;
  /** Recorded before the merge is asked for. */
  merging?: string;
  merged?: { head: string; commit?: string; at: number };
  snag?: Snag;
}

/** A CI failure that has had its one rerun. */
export interface Rerun {
  sha: string;
  attempt: string;
  at: number;
}

/** The last action on a change, if it did not go through. */
export interface Snag {
  /** `failed` is tried again a few times. `refused` waits for the owner. `conflict` calls for an update. */
  kind: 'failed' | 'refused' | 'conflict';
  message: string;
  sha?: string;
  count: number;
  at: number;
}

/** What is left of a change once it is over. */
export interface Finished {
  task: string;
  title: string;
  /** `dropped`: cancelled, started afresh, or marked done on the base without this change. */
  end: 'merged' | 'dropped';
  at: number;
  pr?: number;
  url?: string;
  head?: string;
  commit?: string;
  repairs?: string;
  /** The evidence that the merged head really had, in words. */
  evidence: string[];
  /** One entry for each role, harness and model, with its spend summed. */
  runs: AgentRun[];
  /** The owner has allowed the task to run again. */
  released?: boolean;
  /** Until it has been collected. */
  leftover?: Leftover;
}

export interface Leftover {
  branch: string;
  worktree: string;
  /** Why collecting it failed. */
  snag?: Snag;
}

export interface Decision {
  task: string;
  held?: boolean;
  cancelled?: boolean;
  /** The task's title when it was cancelled. */
  title?: string;
  /** For the task's agents. */
  notes: string[];
}

export interface BaseRecord {
  /** The first tip that a tick saw. It is only checked if a change fails on it. */
  first?: string;
  /** The key of the checks that `green` speaks of. */
  checks?: string;
  /** Recent commits whose checks are known to pass, and recent ones that were red. */
  green: string[];
  red: string[];
  rerun?: Rerun;
}

export function emptyLedger(): Ledger {
  return {
    version: LEDGER_VERSION,
    mode: 'running',
    next_job: 1,
    next_change: 1,
    changes: [],
    finished: [],
    chores: [],
    decisions: [],
    base: { green: [], red: [] },
    allowance: { cooldowns: [] },
  };
}
