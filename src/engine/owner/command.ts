import type { Job } from '../../model/job.ts';
import type { Change, Decision } from '../../model/ledger.ts';
import type { Wait } from '../../model/plan.ts';
import { factsOf } from '../change/state.ts';
import type { Draft } from '../draft.ts';
import type { Finishing } from '../settle/finish.ts';
import { decisionOn, type Situation } from '../situation.ts';

/** What each command on a task is given. A `sha` is the head that the owner looked at, or the start of it. `by` gave it on the forge. */
export interface Given {
  answer: { text: string };
  approve: { sha?: string; by?: string };
  revise: { text: string; by?: string };
  overrule: { reason: string; sha?: string };
  release: object;
  retry: { note?: string; keepHold?: boolean };
  'hand-back': object;
  note: { note: string; now?: boolean };
  hold: object;
  stop: object;
  take: object;
  cancel: object;
  revert: { reason?: string };
}

export type Verb = keyof Given;
export type TaskCommand<V extends Verb = Verb> = { [One in V]: { verb: One; task: string } & Given[One] }[V];

/** What the owner can say about one task or pull request. */
export type OwnerCommand = TaskCommand | { verb: 'adopt'; pr: number; task?: string; lineage?: string };

export type Commanding = Draft<Finishing | 'baseJobs' | 'plan_review' | 'troubles'>;

/** How a task stands when a command is given. */
export interface Standing {
  task: string;
  change?: Change;
  head?: string;
  decision: Decision;
  wait?: Wait;
}

/** One command. Its two questions also tell which commands are worth offering. */
export interface Rule<V extends Verb> {
  /** Why it cannot be carried out. Nothing is recorded then. */
  refusal?(situation: Situation, standing: Standing): string | undefined;
  /** Why it will change nothing that matters. It is carried out all the same, so it must be safe to repeat. */
  needless?(situation: Situation, standing: Standing): string | undefined;
  run(draft: Commanding, standing: Standing, given: Given[V]): Effect;
  /** Its purpose is to let the task go on, so the owner is told what still keeps it. */
  frees?: boolean;
}

export interface Effect {
  /** What will now happen, for the owner. */
  message: string;
  /** The owner's own words. */
  said?: string;
  /** To be ended before the command returns. */
  ending?: Job[];
  /** A folder whose edits since `head` are to be set aside, once those jobs have ended. */
  unwanted?: { branch: string; worktree: string; head: string };
  /** To be made, at `start`, if it is not there. */
  folder?: { branch: string; worktree: string; start: string; base: { name: string; tip: string; pinned?: boolean } };
}

export function standingOf(situation: Situation, task: string, waits: Wait[]): Standing {
  const change = situation.ledger.changes.find((open) => open.task === task);
  return {
    task,
    change,
    head: change && factsOf(situation, change).head,
    decision: decisionOn(situation.ledger, task) ?? { task, notes: [] },
    wait: waits.find((wait) => wait.task === task),
  };
}
