import type { CommitStatus, MergeResult } from './forge.ts';
import type { Job } from './job.ts';
import type { Ledger } from './ledger.ts';
import type { Remedy } from './remedy.ts';

/** All that a tick will do, and the reason for all that it will not. Every report renders this one value. */
export interface Plan {
  /** The ledger with finished jobs settled and the intent of each action recorded. */
  ledger: Ledger;
  actions: Action[];
  waits: Wait[];
  tasks: TaskView[];
  actionItems: ActionItem[];
  /** What settling found out, for the event log. */
  events: Event[];
  base: BaseHealth;
  /** The merge queue's tasks, front first. */
  queue: string[];
  /** Those of them that are being tested on top of each other. */
  train: CarView[];
  /** Nothing is left to do or to try. */
  finished: boolean;
  /** Why the tester, or the last run of the proofs, is due and cannot start. */
  awaited?: Delay;
  /** Something is wrong that stops every task, and that waiting will not mend. */
  stuck: boolean;
}

/** A change in the merge train. `status --json` prints it as it is. */
export interface CarView {
  task: string;
  on_top_of: string[];
  state: 'building' | 'testing' | 'passed';
  /** What has failed on its tree, while a change ahead may still turn out to be the cause. */
  failure?: string;
  /** The commit that is tested: its candidate or, at the front, its own head. */
  sha?: string;
  tree?: string;
  /** The candidate's own pull request. */
  pr?: number;
  url?: string;
}

/** How an action went. */
export type ActionResult =
  | { kind: 'ok' }
  | { kind: 'published'; number: number; url?: string; title?: string; uninvited?: string }
  /** The forge will never take this rerun. */
  | { kind: 'no-rerun' }
  /** A writer has commented since the plan, so the merge was not asked for. */
  | { kind: 'spoken-to' }
  | { kind: 'asked'; comment: number }
  /** `kept` is where the files went that a person had written beside the change. */
  | { kind: 'collected'; kept?: string }
  | { kind: 'merge'; result: MergeResult }
  /** `denied`: the remote did not take a push, or the token lacks a right. `secret`: the forge found one in it. */
  | { kind: 'failed'; message: string; retryAt?: number; unstated?: boolean; denied?: boolean; secret?: boolean };

/** `task` is absent where the action concerns the base. */
export type Action =
  /** `again`: the job was recorded by an earlier tick, which died before it could spawn it. */
  | { kind: 'start'; task?: string; job: Job; again?: boolean }
  | { kind: 'end-job'; task?: string; job: Job; as: 'cancelled' | 'lost' }
  | { kind: 'publish'; task: string; sha: string }
  | { kind: 'statuses'; task: string; sha: string; statuses: CommitStatus[] }
  | { kind: 'rerun'; task?: string; sha: string; attempt: string; candidate?: boolean }
  | { kind: 'merge'; task: string; sha: string; tree?: string; enqueue?: boolean }
  /** Pushes a candidate of the merge train, and opens a pull request for CI to run on. */
  | { kind: 'publish-candidate'; task: string; sha: string; branch: string }
  /** Closes a candidate's pull request, and deletes its branch, which the forge may have at `pushed`. */
  | { kind: 'discard'; task?: undefined; sha: string; branch: string; pr?: number; pushed?: string }
  /** Takes a pull request out of the forge's own merge queue. */
  | { kind: 'dequeue'; task: string; sha: string; pr: number }
  /** Posts the question that `job` ended with. */
  | { kind: 'ask'; task: string; tracker: string; job: string; text: string }
  /** Posts a comment of ours on a pull request. */
  | { kind: 'say'; task: string; pr: number; onIssue?: boolean; key: string; text: string }
  /** Tells a tracker that its task has merged as `sha`. */
  | { kind: 'record-done'; task: string; tracker: string; sha: string }
  /** Removes a merged change's worktree and branches. `sha` is the merged head. */
  | { kind: 'collect'; task: string; sha: string; branch: string; worktree: string };

export type WaitReason =
  | 'dependency'
  /** It has passed all that it can before the changes under it, which are `on`, have merged. */
  | 'stack'
  | 'running'
  | 'cap'
  | 'same-files'
  | 'paused'
  | 'draining'
  | 'contamination'
  | 'cooldown'
  | 'budget'
  | 'no-harness'
  | 'forge'
  | 'ci'
  | 'draft'
  | 'human-review'
  | 'existing-pr'
  | 'queue'
  | 'hardware'
  | 'base-check'
  | 'base-red'
  | 'backoff'
  | 'refused'
  | 'held'
  | 'stopped'
  | 'taken'
  | 'screen'
  | 'protected'
  | 'approval'
  | 'roadmap-problem'
  | 'plan-review'
  | 'not-work'
  | 'agent-blocked'
  | 'attempts'
  | 'fix-rounds'
  | 'closed'
  | 'reopened'
  | 'rewound'
  | 'renamed'
  | 'other-clone'
  | 'left-roadmap';

/** Why something does not move. */
export interface Delay {
  reason: WaitReason;
  detail: string;
  /** When time alone will end it. */
  until?: number;
  /** Set when only the owner can end it: what they can do. The task then counts as blocked. */
  remedy?: Remedy;
  /** The tasks that it waits for. */
  on?: string[];
}

export interface Wait extends Delay {
  task: string;
}

export type TaskState = 'done' | 'skipped' | 'blocked' | 'active' | 'waiting' | 'ready';

export interface TaskView {
  id: string;
  title: string;
  state: TaskState;
  /** The owner has said that it may not merge. That shows in no state until it is ready to. */
  held?: boolean;
  depends_on: string[];
  /** Absent for a task that is not the roadmap's. */
  file?: string;
  line?: number;
  /** Its page in its tracker. */
  url?: string;
  pr?: number;
  /** What it is doing or waiting for, in words. */
  detail?: string;
}

/** Something that only the owner can do, as the planner's phases report it. */
export interface Need {
  task?: string;
  /** A job that will not end until the owner acts. */
  job?: string;
  message: string;
  remedy: Remedy;
}

/** A need as reports show it. All keys but `remedy` are a public contract. */
export interface ActionItem extends Omit<Need, 'remedy'> {
  /** Absent from the items that reports add, about the ticks themselves. */
  remedy?: Remedy;
  command: string;
  /** How many other tasks cannot go on before it is resolved, if any. */
  holds_up?: number;
}

export interface BaseHealth {
  /** `checking`: a verdict is on its way. */
  state: 'green' | 'red' | 'checking' | 'unknown';
  detail: string;
}

/** A line of history for people. It never decides anything. */
export interface Event {
  at: number;
  kind: string;
  task?: string;
  job?: string;
  message: string;
  /** The owner's own words, with a command of theirs. */
  said?: string;
  /** The harnesses and models that took part. */
  agents?: Array<{ role: string; alias: string; model?: string }>;
}

export function publicItem({ remedy: _remedy, ...item }: ActionItem): ActionItem {
  return item;
}
