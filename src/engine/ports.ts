import type { Config } from '../config/config.ts';
import type { GitFacts } from '../model/branches.ts';
import type { Forge, MergeRequest, PublishRequest } from '../model/forge.ts';
import type { Job, JobState } from '../model/job.ts';
import type { Change, Ledger, Leftover } from '../model/ledger.ts';
import type { Event, Plan } from '../model/plan.ts';
import type { Posted } from '../model/posted.ts';
import type { Roadmap, Task } from '../model/task.ts';
import type { JobSpec } from './dispatch/job-spec.ts';
import type { World } from './world.ts';

/** Everything that a tick touches. The real tick runs over fakes of these just as well. */
export interface Ports {
  config: Config;
  /** The config as of the base's tip, if the fetch has brought another. */
  configAt?(tip: string, mayWrite: boolean): Promise<Config | undefined>;
  clock: Clock;
  store: Store;
  repository: Repository;
  source: Source;
  forge: Forge;
  runner: Runner;
  machine: Machine;
  reporter: Reporter;
}

export interface Clock {
  now(): number;
  /** Minutes that local time is ahead of UTC. */
  utcOffset(): number;
}

export interface Store {
  /** The one lock that writers of the ledger hold. Returns its release, or nothing if it stays held for `timeout` ms. */
  lock(timeout: number): Promise<(() => Promise<void>) | undefined>;
  /** Throws rather than read a damaged ledger as a fresh one. */
  load(): Promise<Ledger>;
  save(ledger: Ledger): Promise<void>;
  /** Needs no lock. Each later `load` has it, and the next holder of the lock saves it. */
  post(posted: Posted): Promise<void>;
  /** Whether anything has been posted since the lock was last taken. */
  hasPost(): Promise<boolean>;
  record(events: Event[]): Promise<void>;
}

export interface Repository {
  /** The base branch's name. */
  base(): Promise<string>;
  /** Where the config names no base, takes the remote's default branch for it. True if that is another one now. */
  followDefault?(): Promise<boolean>;
  /** Brings in the base and the branches of the ledger's changes. */
  fetch(ledger: Ledger): Promise<void>;
  /** Whether the remote's base differs from `tip`. Reads only. */
  isStale(tip: string): Promise<boolean>;
  /** The base's tip as last fetched, and how the ledger's branches stand to it. Reads only. */
  observe(ledger: Ledger): Promise<GitFacts>;
  /** Whether all that `head` changes is on the base too. Reads only. */
  hasLanded(head: string, tip: string): Promise<boolean>;
  /** Those of the base's `commits`, oldest first, that a `git revert` on it has taken out. Reads only. */
  revertedAmong?(commits: string[], tip: string): Promise<string[]>;
  /** The tree that git alone makes of the two, as a forge would. Nothing on a conflict. */
  mergedTree(head: string, tip: string): Promise<string | undefined>;
  /** Deletes a candidate's local branch, if it is still at `sha`. */
  discard(branch: string, sha: string): Promise<void>;
  /** Removes a worktree and its branch, unless the worktree has edits or the branch is not at `sha`. */
  collect(leftover: Leftover, sha: string): Promise<string | void>;
}

/** Where tasks come from. A file records that one is done by a mark in its change, and a tracker after the merge. */
export interface Source {
  /** The tasks as they stand at the base's tip. Throws rather than give a partial answer. */
  list(at: Listing): Promise<Roadmap>;
  /** Tells a task's tracker that it has merged as `sha`. Safe to repeat. */
  recordDone(merged: { task: string; tracker: string; sha: string }): Promise<void>;
  /** Posts an agent's question on a task that has an `issue`. Returns a number that only later answers exceed. */
  ask(question: { task: string; tracker: string; text: string }): Promise<number>;
  /** Opens an issue that is a task. Absent unless the roadmap lists issues. */
  open?: (issue: { title: string; body: string }) => Promise<{ task: string; url: string }>;
}

export interface Listing {
  base: string;
  tip: string;
  /** Whether a cache may be kept. Whatever only looks, as a dry run does, writes nothing. */
  mayWrite: boolean;
  /** What the forge has just said, if it was asked. */
  forge?: World['forge'];
  /** Prerequisites that earlier sources name and do not have. */
  wanted?: string[];
}

export interface Runner {
  /** By job id. Reads only. */
  observe(jobs: Job[]): Promise<Map<string, JobState>>;
  /** Returns at once. Starting a job again is harmless. */
  start(spec: JobSpec): Promise<void>;
  /** Ends all of a job's processes, and gives it this result unless it has one. */
  end(job: Job, as: 'cancelled' | 'lost'): Promise<void>;
}

export interface Machine {
  /** Runs the guards. Returns what the first failing one said. */
  guard(): Promise<string | undefined>;
  hardwareHolder(): Promise<string | undefined>;
}

/** What reports are made from. */
export interface View {
  world: World;
  plan: Plan;
}

export interface Reporter {
  /** Today's standup, as text. Writes nothing. */
  draft(view: View): Promise<string>;
  /** Writes today's standup and returns it. `failures` are this tick's own. */
  publish(view: View, failures: string[]): Promise<string>;
  /** Leaves word of a tick that could not even observe. */
  aborted(reason: string, now: number): Promise<void>;
  describe(change: Change, task: Task, sha: string): Promise<Description>;
}

/** The words that go with a change. */
export interface Description {
  title: string;
  pullRequest: NonNullable<PublishRequest['body']>;
  commit: MergeRequest['body'];
  titled?: string;
  closes?: string[];
  trailers?: string[];
}
