import type { IssueDesk, IssueListing } from './issue.ts';
import type { GateJobKind } from './job.ts';
import type { TalkDesk, TalkStamp } from './talk.ts';

/** Where changes are published and merged. Every method has a deadline, and is safe to repeat. */
export interface Forge {
  /** Reads only. Throws rather than give a partial answer. */
  observe(query: ForgeQuery): Promise<ForgeSnapshot>;
  /** Pushes the head, never by force, then opens the pull request or refreshes its text. */
  publish(request: PublishRequest): Promise<{ number: number; url?: string; uninvited?: string }>;
  /** Refreshes an open pull request's text. Absent where there is nowhere to show it. */
  reword?(number: number, body: string): Promise<void>;
  /** Shows the orchestrator's own evidence on a commit. It is never read back as evidence. */
  setStatuses(sha: string, statuses: CommitStatus[]): Promise<void>;
  /** Runs again the failed CI jobs that a `Ci.attempt` names. `refused`: the forge never will, as with an old run. */
  rerun(sha: string, attempt: string): Promise<'refused' | void>;
  /** The useful end of the logs of a commit's failed CI jobs. */
  failureLog(sha: string): Promise<string>;
  merge(request: MergeRequest): Promise<MergeResult>;
  /** Takes a pull request out of the forge's own merge queue. Absent where the forge has none. */
  dequeue?(number: number): Promise<'removed' | 'absent' | 'merged'>;
  /** Closes a pull request unmerged. Absent where deleting its branch is all there is to do. */
  close?(number: number): Promise<void>;
  /** Deletes the remote branch if it is still at `sha`, and says whether it is gone. A missing branch is fine. */
  deleteBranch(branch: string, sha: string): Promise<boolean>;
  /** Absent where the forge has no issues. */
  issues?: IssueDesk;
  /** Absent where nobody can comment on a change. */
  talk?: TalkDesk;
}

export interface ForgeQuery {
  base: string;
  /** The changes in the ledger that have been published, or were about to be. */
  tracked: TrackedChange[];
  /** Asks for the open issues with any of these labels too. */
  issueLabels?: string[];
  /** The pull requests, open or ended, whose conversations are followed. */
  talks?: number[];
  /** What an earlier snapshot gave. */
  pageSize?: number;
}

export interface TrackedChange {
  /** Absent when the tick died between pushing and recording: the branch identifies it then. */
  number?: number;
  branch: string;
  /** A base commit from before any merge of this change. */
  since: string;
}

export interface ForgeSnapshot {
  /** False on the local forge, which has no CI of its own. */
  hosted: boolean;
  /** Read after the pull requests. `sha` is absent where the forge is git itself. */
  base: { sha?: string; ci: Ci };
  /** Every open pull request against the base, and each tracked one that has been merged or closed. */
  pulls: Pull[];
  issues?: IssueListing;
  /** For those of the query's `talks` that it is cheap for. One without is read at each tick until its change is over. */
  stamps?: TalkStamp[];
  /** Set when a page timed out in this read, and one of this size did not. */
  pageSize?: number;
  demands?: Demands;
}

/** What the base's rules ask of a pull request, as far as the merge train has to know. */
export interface Demands {
  /** Checks must have passed on the very head that merges. True, too, while that is not known. */
  checks: boolean;
  /** That head must contain the base. */
  upToDate: boolean;
  /** It merges through the forge's own queue. */
  queue: boolean;
}

export interface Pull {
  number: number;
  url?: string;
  title: string;
  branch: string;
  head: string;
  state: 'open' | 'merged' | 'closed';
  /** The other branch that it targets, for which it counts as closed. */
  elsewhere?: string;
  /** The commit on the base, once merged. */
  mergeCommit?: string;
  draft: boolean;
  fork: boolean;
  labels: string[];
  mergeable: 'yes' | 'conflict' | 'unknown';
  ci: Ci;
  /** The forge's rules want a person's approval that has not been given. */
  awaitsHuman: boolean;
  /** The writers whose requests for changes stand. */
  objectors?: string[];
  /** What the forge waits for is that somebody resolves its threads. */
  openThreads?: boolean;
  inMergeQueue: boolean;
  /** The commit that the forge's queue is testing for it, on which required statuses are awaited too. */
  queueCommit?: string;
}

export interface Ci {
  /** `silent`: no check has really run. `off`: none is expected, on the local forge or with `ci: none`. */
  state: 'pass' | 'fail' | 'pending' | 'silent' | 'off';
  /** The checks that failed, or that are awaited. */
  checks: string[];
  /** On a pass: the checks that really ran. Where any are required by name, only those. */
  passed?: string[];
  /** Where no check is required by name: all that the commit has so far. */
  appeared?: Appeared[];
  /** All that has appeared has passed, and `checks` are those that have yet to appear. */
  absent?: boolean;
  /** Pending, since the forge has failed `checks` without running a step of them. `attempt` names those runs. */
  unstarted?: boolean;
  /** It ran on a merge with a base that is neither the tip nor in the head. That proves nothing, and it will not run again. */
  lapsed?: boolean;
  /** On a failure that can be rerun: names these very runs, so that a rerun's failure has another value. */
  attempt?: string;
  /** On a pull request's failure: the base's runs of the same checks, where those can be run again and are only tests. */
  onBase?: { attempt: string; running: boolean };
  /** Failed checks that gate nothing: scheduled ones, and on the base those that are not required or are no tests. */
  advisory: string[];
}

export interface Appeared {
  name: string;
  workflow?: string;
  /** Its workflow may run without it, so later heads await it by its own name. */
  byName?: boolean;
}

export interface PublishRequest {
  /** The pull request, if one is known to exist. */
  number?: number;
  /** The number to use on a forge that gives out none. */
  proposedNumber: number;
  base: string;
  branch: string;
  sha: string;
  title: string;
  /** The title that it was last given. A person's correction of that is kept. */
  titled?: string;
  /** Absent for an adopted pull request, which keeps its author's text. */
  body?: string;
  /** Asked for once, as it is opened. `uninvited` says which of them the forge would not take. */
  labels?: string[];
  reviewers?: string[];
  /** It is opened only for CI to run, and nobody should be asked to review it. */
  throwaway?: boolean;
}

export interface CommitStatus {
  name: GateJobKind;
  state: 'success' | 'failure';
  description: string;
}

export interface MergeRequest {
  number: number;
  branch: string;
  head: string;
  base: string;
  /** The base's tip that the plan saw. */
  baseSha: string;
  /** The tree that has passed as this head on that tip. A forge that makes the commit itself gives it this tree. */
  tree?: string;
  /** Only the forge's own queue may merge it, which tests it on whatever the base has become. */
  enqueue?: boolean;
  title: string;
  body: string;
  /** The title that the pull request was last given. If a person has corrected that, theirs lands. */
  titled?: string;
  /** The issues to close. No word in `body` or `trailers` closes one. */
  closes?: string[];
  trailers?: string[];
}

export type MergeResult =
  | { state: 'merged'; commit: string }
  /** Handed to the forge's merge queue. */
  | { state: 'queued' }
  /** The head or the base moved since the plan. The next tick sees how. */
  | { state: 'moved' }
  /** `outdated`: the forge wants every branch up to date, conflict or not. */
  | { state: 'conflict'; outdated?: boolean }
  /** Only the owner can clear the way. `reason` has cause and remedy. */
  | { state: 'refused'; reason: string };

/** The forge cannot be used just now. The message has cause and remedy, and never a token. */
export class ForgeError extends Error {
  /** Waiting will not help: the token or the repository's settings are at fault. */
  readonly needsOwner: boolean;
  /** No request may be made before this time, in epoch milliseconds. */
  readonly retryAt: number | undefined;
  /** The forge named no time, so `retryAt` is only the least wait. */
  readonly unstated: boolean;

  constructor(message: string, options: { needsOwner?: boolean; retryAt?: number; unstated?: boolean } = {}) {
    super(message);
    this.needsOwner = options.needsOwner ?? false;
    this.retryAt = options.retryAt;
    this.unstated = options.unstated ?? false;
  }
}

/** A push did not go through. Git cannot tell whether its commits or the remote are at fault. */
export class PushError extends Error {}

/** The forge's push protection has found a secret in the commits. The message names the files. */
export class SecretPushError extends PushError {}
