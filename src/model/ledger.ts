import { klona } from 'klona/json';
import { agentRunSchema, agentSchema } from './agent.ts';
import { allowanceSchema } from './allowance.ts';
import { doneSchema } from './done.ts';
import { jobSchema, shaSchema as sha } from './job.ts';
import { planReviewSchema } from './plan-review.ts';
import { additionSchema, proposalSchema } from './proposal.ts';
import { requestSchema } from './request.ts';
import { shippedSchema } from './shipped.ts';
import { talkSchema } from './talk.ts';
import { troubleSchema } from './trouble.ts';
import * as z from 'zod';

export const LEDGER_VERSION = 3;

const text = z.string();
const time = z.number();

/** The last rerun of a CI failure. */
export type Rerun = z.infer<typeof rerun>;
const rerun = z.object({
  sha,
  attempt: text,
  at: time,
  /** Which rerun of this commit it is. */
  count: z.number().optional(),
  /** What had failed, until that is recorded as a flake. */
  checks: z.array(text).optional(),
  /** Until the forge has taken the request. */
  unsent: z.boolean().optional(),
  /** Runs of this commit that failed without a step: how many, since when, and when another commit's was seen to run. */
  unstarted: z.object({ runs: z.number(), since: time, others_ran: time.optional() }).optional(),
});

/** A check that failed and then passed on one commit. Without a task, that was a commit of the base. */
export type Flake = z.infer<typeof flake>;
const flake = z.object({ check: text, sha, task: text.optional(), at: time, output: text.optional() });

const named = {
  task: text,
  title: text,
  pr: z.number().optional(),
  url: text.optional(),
  /** The red base commit that it repairs. */
  repairs: sha.optional(),
};

/** The commit of a merged task that the owner has asked to take out again. */
const reversal = z.object({ commit: sha, reason: text.optional() });

/** Why a change left the merge train, at which head, and the tree that it waits to see on the base. */
export type Leaving = z.infer<typeof leaving>;
const leaving = z.object({ head: sha, onto: sha, reason: z.enum(['failed', 'conflict', 'neighbour']), detail: text });

/** The tree that passed for a head that the merge train merges, the tasks it was tested on, and its hardware result. */
export type Tested = z.infer<typeof tested>;
const tested = z.object({ head: sha, tree: sha, ahead: z.array(text), hardware: text.optional() });

/** A candidate on the forge. It is recorded before the push, and has `at` once its pull request is open. */
const postedCandidate = z.object({
  branch: text,
  pr: z.number().optional(),
  url: text.optional(),
  at: time.optional(),
  rerun: rerun.optional(),
});

/** A candidate's branch, until it has been removed. */
export type Throwaway = z.infer<typeof throwaway>;
const throwaway = z.object({ branch: text, sha });

const train = z.object({
  /** Its tasks, front first. */
  cars: z.array(text),
  /** How many it takes, while failures have made that fewer than the config allows. */
  window: z.number().optional(),
  /** When the forge last refused a branch for not being up to date. */
  outdated_at: time.optional(),
  branches: z.array(throwaway).optional(),
});

/** The owner's last approval of a change, since when it could have been given, and whether it was sent back first. For the forecast. */
export type ApprovalWait = z.infer<typeof approvalWait>;
const approvalWait = z.object({ since: time, until: time, revised: z.boolean().optional() });

/** A task that has been started, or a pull request that has been adopted. */
export type Change = z.infer<typeof change>;
const change = z.object({
  ...named,
  /** The file that had its task at dispatch, and the PLAN that `run` was given then, if any. */
  file: text.optional(),
  plan: text.optional(),
  /** The source to tell once it has merged. */
  tracker: text.optional(),
  /** The last job whose question was to be posted in the tracker, and the comment that it became. */
  asked: z.object({ job: text, comment: z.number().optional() }).optional(),
  /** Set when the task is not the roadmap's: a repair of the base, or a pull request adopted without a task. */
  brief: text.optional(),
  /** `branch` is the pull request's own, which is pushed to but never deleted. `lineage` is who drafted it. */
  adopted: z.object({ branch: text, lineage: text.optional() }).optional(),
  reverts: reversal.extend({ task: text }).optional(),
  /** The accepted proposal that it adds to the roadmap. */
  adds: additionSchema.optional(),
  /** The authors of the work that it inherits, as a part of a task that was split. */
  inherited: z.array(agentSchema).optional(),
  branch: text,
  worktree: text,
  started_at: time,
  /** The newest base commit known to be in the branch. */
  base: sha,
  jobs: z.array(jobSchema),
  /** How many of `jobs` came before the owner's last `retry`, and so count toward no limit. */
  retryFrom: z.number(),
  /** How many came before the owner's last `hand-back`. */
  handedBack: z.number().optional(),
  /** What people have asked of it, oldest first. */
  requests: z.array(requestSchema).optional(),
  /** Heads that the owner has approved. */
  approved: z.array(sha),
  approval_wait: approvalWait.optional(),
  /** The flags of the screen that the owner has allowed. */
  waived: z.array(text).optional(),
  /** Recorded before the first push. */
  publishing: z.boolean().optional(),
  pushed: z.object({ sha, at: time }).optional(),
  /** The title that its pull request was last given. Any other there is a person's correction. */
  titled: text.optional(),
  /** The labels and reviewers that the forge would not take. */
  uninvited: text.optional(),
  /** The commit statuses last shown on the forge. */
  shown: text.optional(),
  rerun: rerun.optional(),
  /** The rerun of the base's CI that is to show whose fault a failure of this change's CI is. */
  base_rerun: rerun.optional(),
  /** The last head that had passed all its own gates. */
  ready: sha.optional(),
  /** Its place in the merge queue. */
  queued_at: time.optional(),
  /** The checks of CI that passed on one of its own heads, which its candidates must pass too. */
  ci_passed: z.object({ head: sha, checks: z.array(text) }).optional(),
  /** The checks that its heads have had under the CI settings with this key, which each later head must have too. */
  ci_seen: z.object({ key: text.optional(), checks: z.array(text) }).optional(),
  candidate: postedCandidate.optional(),
  left: leaving.optional(),
  tested: tested.optional(),
  /** Recorded before the merge is asked for. */
  merging: sha.optional(),
  /** The head that the forge's own queue has taken, until it merges or is found to have left that queue. */
  enqueued: z.object({ sha, at: time }).optional(),
  merged: z.object({ head: sha, commit: sha.optional(), at: time }).optional(),
});

/** The branch and the worktree of a change that is over. */
export type Leftover = z.infer<typeof leftover>;
const leftover = z.object({
  branch: text,
  worktree: text,
  /** A cancelled change as it stood, for `release` to take up. */
  change: change.optional(),
});

/** A merge that its task's tracker has yet to hear of. */
const untold = z.object({ tracker: text });

/**
 * Milliseconds with the implementer, in the gates and their fixes until it was sound, at the front of the queue, and on
 * the way from sound to the queue. Older lines count that last stretch among the gates.
 */
export type Timing = z.infer<typeof timing>;
const timing = z.tuple([time, time, time, time.default(0)]);

/** What is left of a change once it is over. */
export type Finished = z.infer<typeof finished>;
const finished = z.object({
  ...named,
  /** `dropped`: cancelled, started afresh, or marked done on the base without this change. */
  end: z.enum(['merged', 'dropped']),
  at: time,
  head: sha.optional(),
  commit: sha.optional(),
  /** The evidence that the merged head really had, in words. */
  evidence: z.array(text),
  shipped: shippedSchema.optional(),
  /** What its authors reported, for the tasks that come after it. */
  summary: text.optional(),
  /** One entry for each role, harness and model, with its spend summed. */
  runs: z.array(agentRunSchema),
  /** The harness that it was first drafted by, and whether that needed no further attempt and no fix round. */
  draft: z.object({ by: text, held: z.boolean() }).optional(),
  /** The harness that it was escalated to. */
  needed: text.optional(),
  /** It failed on top of other changes, and had to be mended. */
  clashed: z.boolean().optional(),
  /** For the forecast. */
  took: timing.optional(),
  approval_wait: approvalWait.optional(),
  /** The owner has allowed the task to run again. */
  released: z.boolean().optional(),
  /** The task that it took out again. */
  reverts: text.optional(),
  reverted: reversal.optional(),
  /** It was reverted, and its source has not listed it as open since. Until then, that source's "done" is out of date. */
  unreopened: z.boolean().optional(),
  /** Until it has been collected. */
  leftover: leftover.optional(),
  untold: untold.optional(),
});

/** What the owner has said about a task, started or not. */
export type Decision = z.infer<typeof decision>;
const decision = z.object({
  task: text,
  held: z.boolean().optional(),
  cancelled: z.boolean().optional(),
  /** No job runs for it: until `release`, or until `hand-back`. */
  stopped: z.boolean().optional(),
  taken: z.boolean().optional(),
  /** The task's title when it was cancelled. */
  title: text.optional(),
  /** The task as it last stood in the roadmap, or in this PLAN, by which it is known again after an edit. */
  seen: z.object({ title: text, size: z.number(), plan: text.optional(), gone: z.boolean().optional() }).optional(),
  /** It is held only because it may be this task, renamed. `word` is what the owner did to that task, such as "held". */
  heirOf: z.object({ task: text, title: text, word: text }).optional(),
  /** For the task's agents. */
  notes: z.array(text),
});

/** For our own merge, whose CI has yet to end: what has passed on its pull request, and on which tree. */
const passedAsPull = z.object({ tree: sha.optional(), checks: z.array(text) });

const baseRecord = z.object({
  /** The first tip that a tick saw. It is only checked if a change fails on it. */
  first: sha.optional(),
  /** The key of the checks that `green` speaks of. */
  checks: text.optional(),
  /** Recent commits whose checks are known to pass, and recent ones that were red. */
  green: z.array(sha),
  red: z.array(sha),
  /** The tree that had passed every gate for the merge train's last merge. */
  passed: sha.optional(),
  /** The last commit that was green. It is kept when the world turns that commit red. */
  last_green: sha.optional(),
  /** When the latest run began that passed the checks on the base. The world was in order then. */
  passed_at: time.optional(),
  /** The tip was red at the last tick, and when it last stopped being so. */
  failing: z.boolean().optional(),
  mended_at: time.optional(),
  /** When a repair last found nothing to mend. */
  doubted_at: time.optional(),
  /** The last tip that CI passed on, and whether it has since failed there, reruns and all. */
  ci_passed: z.object({ sha, failing: z.boolean().optional(), as_pull: passedAsPull.optional() }).optional(),
  rerun: rerun.optional(),
});

/**
 * All that cannot be observed again. Times are epoch milliseconds. Tasks are kept in lists, not under their ids,
 * because an id is the user's text and may be `__proto__`.
 */
export type Ledger = z.infer<typeof ledgerSchema>;
export const ledgerSchema = z.object({
  version: z.literal(LEDGER_VERSION),
  mode: z.enum(['running', 'paused', 'draining']),
  next_job: z.int(),
  /** The local forge's next change number. */
  next_change: z.int(),
  changes: z.array(change),
  finished: z.array(finished),
  /** Jobs that belong to no task: checks of the base, its proofs and its tester, the review of the plan, and the watch on CI. */
  baseJobs: z.array(jobSchema),
  plan_review: planReviewSchema.optional(),
  decisions: z.array(decision),
  /** While a task is held or cancelled: its roadmap's titles at `tip`, hashed, to tell which tasks an edit brings. */
  titles: z.array(z.object({ plan: text.optional(), tip: sha, hashes: text })).optional(),
  /** The change at the front of the merge queue. `updates` counts those made while it has been there. */
  front: z.object({ task: text, since: time, updates: z.number() }).optional(),
  train: train.optional(),
  base: baseRecord,
  /** The most recent ones. */
  flakes: z.array(flake).optional(),
  /** By number: all that are open, and the latest answered ones. */
  proposals: z.array(proposalSchema).optional(),
  done: doneSchema.optional(),
  /** The conversations on pull requests that are followed. */
  talks: z.array(talkSchema).optional(),
  allowance: allowanceSchema,
  /** Oldest first. */
  troubles: z.array(troubleSchema),
  /** Halts everything until `resume`. */
  contamination: z.object({ task: text, job: text, detail: text }).optional(),
  /** How the ledger was recovered from damage. It halts nothing, and is shown until `resume`. */
  recovered: text.optional(),
  /** Why the last fetch failed, for the commands that only look. */
  unfetched: text.optional(),
  /** How many pull requests to ask for at once, since more timed out. A timeout costs extra points. */
  forge_page: z.object({ size: z.int().positive(), until: time }).optional(),
});

export function emptyLedger(): Ledger {
  return {
    version: LEDGER_VERSION,
    mode: 'running',
    next_job: 1,
    next_change: 1,
    changes: [],
    finished: [],
    baseJobs: [],
    decisions: [],
    base: { green: [], red: [] },
    allowance: {},
    troubles: [],
  };
}

/** History is long, so its lines, and each job's work and result, are shared with the original: replace, never edit. */
export function copyLedger({ finished, ...open }: Ledger): Ledger {
  const copy = klona({ ...open, changes: open.changes.map((change): Change => ({ ...change, jobs: [] })) });
  for (const [at, change] of copy.changes.entries())
    change.jobs = open.changes[at]?.jobs.map((job) => ({ ...job })) ?? [];
  return { ...copy, finished: [...finished] };
}
