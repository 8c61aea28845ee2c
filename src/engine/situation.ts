import type { ForgeSnapshot } from '../model/forge.ts';
import type { Decision, Finished, Ledger } from '../model/ledger.ts';
import type { BaseHealth, Delay } from '../model/plan.ts';
import type { Task } from '../model/task.ts';
import { rateLimitEnd } from '../model/trouble.ts';
import type { World } from './world.ts';

export type Moment = Pick<World, 'config' | 'now' | 'utcOffset'>;

/** `ledger` is the plan's working copy, so it has the jobs started earlier in the same plan. */
export type AgentContext = Moment & { ledger: LedgerView };

/** A ledger that the compiler keeps from being edited. */
export type LedgerView = {
  readonly [Part in keyof Ledger]: Ledger[Part] extends Array<infer Entry>
    ? ReadonlyArray<Readonly<Entry>>
    : Readonly<Ledger[Part]>;
};

/** The world as earlier phases have left it. A function that takes this is a question, and changes nothing. */
export interface Situation extends Readonly<Omit<World, 'ledger'>> {
  readonly ledger: LedgerView;
  readonly tasks: ReadonlyMap<string, Task>;
  /** Absent when the forge could not be read. */
  readonly snapshot?: ForgeSnapshot;
  readonly base: BaseHealth;
}

export const DRAINING: Delay = { reason: 'draining', detail: 'draining: only open changes go on' };

/** The reason, if there is one, why nothing at all may start, be pushed or merge. */
export function halt({ ledger, forge, roadmap, now }: Situation): Delay | undefined {
  if (ledger.contamination) return { reason: 'contamination', detail: 'halted: an agent worked outside its worktree' };
  if (ledger.mode === 'paused') return { reason: 'paused', detail: 'paused by the owner' };
  if ('unknown' in forge)
    return {
      reason: 'forge',
      detail: `the ${roadmap.unread ? 'tracker' : 'forge'} could not be read`,
      until: rateLimitEnd(ledger, now),
    };
  return undefined;
}

/** The forge names a tip that has not been fetched, so the roadmap in hand is an old one. */
export function behindForge({ snapshot, git }: Situation): boolean {
  return snapshot?.base.sha !== undefined && snapshot.base.sha !== git.tip;
}

/** Whether the tip has the very tree that passed for the merge train's last merge. */
export function isTrainsTip({ ledger, git }: Situation): boolean {
  return git.tree !== undefined && ledger.base.passed === git.tree;
}

export function decisionOn({ decisions }: LedgerView, task: string): Decision | undefined {
  return decisions.find((decision) => decision.task === task);
}

export function cancelledTasks({ decisions }: LedgerView): Set<string> {
  return new Set(decisions.filter(({ cancelled }) => cancelled).map(({ task }) => task));
}

/** The line of history for a task's last merge. */
export function lastMerge({ finished }: LedgerView, task: string): Finished | undefined {
  return finished.findLast((line) => line.task === task && line.end === 'merged');
}
