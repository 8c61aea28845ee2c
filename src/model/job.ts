import type { Agent, AgentRun, Unavailable } from './agent.ts';

export type FixKind = 'rebase' | 'ci' | 'review' | 'hardware';

/** What a job is to do. `sha` is the head that it starts from, and the one that its evidence is about. */
export type Work =
  | { kind: 'implement' }
  | { kind: 'verify'; sha: string; key: string }
  | { kind: 'review'; sha: string; fingerprint: string }
  | { kind: 'hardware'; sha: string; key: string }
  /** Merges `onto` into the branch and marks the task. `foreign`: `onto` is somebody's push, not the base. */
  | { kind: 'update'; sha?: string; onto: string; foreign: boolean }
  | { kind: 'fix'; sha: string; cause: FixKind; failure: Failure }
  /** Runs the checks on the base's tip. */
  | { kind: 'check-base'; sha: string; key: string }
  /** Polls the forge until what it says differs from `digest`. */
  | { kind: 'watch'; digest: string };

export type JobKind = Work['kind'];

/** What a fixer is sent to mend. */
export interface Failure {
  summary: string;
  /** The job whose log shows it. */
  job?: string;
  /** The forge's CI has the log. */
  hostedCi?: boolean;
  /** The commit that the branch conflicts with. */
  onto?: string;
  /** The forge's id of a person's request for changes. */
  request?: string;
}

export interface Job<W extends Work = Work> {
  /** Also the name of its folder. */
  id: string;
  work: W;
  started_at: number;
  /** Unique among running jobs: ORCHESTRATOR_SLOT. */
  slot: number;
  agents: Agent[];
  /** The base's tip when it started. */
  base: string;
  /** The configured runner that has it. Absent for this machine. */
  runner?: string;
  /** Set when an outside harness does it: where that is to push, and when the lease expires. */
  lease?: { branch: string; until: number };
  /** Absent while it runs. */
  result?: JobResult;
}

export interface JobResult {
  outcome: Outcome;
  ended_at: number;
  runs: AgentRun[];
  /** What its agent did to the owner's checkout or to the base. */
  contamination?: string;
}

export type Outcome =
  /** An implementer's or a fixer's work is committed. `base` is the newest base commit in it. */
  | { kind: 'done'; head: string; base: string; summary: string }
  /** The agent needs a decision from the owner. */
  | { kind: 'blocked'; reason: string }
  | { kind: 'updated'; head: string; base: string }
  | { kind: 'conflict'; files: string[] }
  | { kind: 'checked'; pass: boolean; checks: CheckResult[]; diff?: Diff }
  | { kind: 'reviewed'; signedOff: boolean; reason: string }
  | { kind: 'measured'; pass: boolean; numbers: string; artifacts: string }
  | { kind: 'watched' }
  /** A failed attempt. It says nothing about the change itself. `inSetup`: it failed before any agent ran. */
  | { kind: 'failed'; reason: string; inSetup?: boolean }
  /** `edited`: the agent had changed the worktree by then, so it counts among the change's authors. */
  | { kind: 'unavailable'; unavailable: Unavailable; edited: boolean }
  /** Ended by a tick or by the owner, or its supervisor died. */
  | { kind: 'cancelled' | 'lost' };

export interface CheckResult {
  /** `roadmap` is the orchestrator's own check that the change leaves the roadmap as it should. */
  source: 'check' | 'proof' | 'roadmap';
  command: string;
  pass: boolean;
  ms: number;
  /** The end of a failed command's output. */
  output?: string;
}

/** What a change does to the base that it was cut from, roadmap files aside. */
export interface Diff {
  base: string;
  files: string[];
  /** Deleted or emptied test files. */
  deletedTests: string[];
  /** Files that gain a skip or only marker. */
  skips: string[];
  /** Submodules that it moves, to commits that may exist only in its worktree. */
  submodules?: string[];
  /** Whether the task is marked done in it. */
  marked: boolean;
}

/** What a tick sees of a job that has no result in the ledger. */
export type JobState =
  /** Recorded, but never spawned. */
  | { state: 'unstarted' }
  /** Its runner has it and has yet to start it. `reason` is the runner's own. */
  | { state: 'queued'; reason: string }
  /** `pid` is one on this machine. A job that runs elsewhere has a `host`. */
  | { state: 'running'; pid?: number; host?: string }
  /** Its supervisor is gone or far past its deadline, and processes of it may be left. */
  | { state: 'abandoned' }
  | { state: 'finished'; result: JobResult }
  | { state: 'unknown'; reason: string };
