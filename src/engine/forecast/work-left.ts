import type { Change, Finished } from '../../model/ledger.ts';
import { factsOf } from '../change/state.ts';
import { dispatchOrder } from '../dispatch/order.ts';
import { isApproved } from '../gates/owner.ts';
import { commitToApprove, isSignedOff } from '../owner/approvals.ts';
import type { View } from '../ports.ts';
import { stackOf, unmergedUnder } from '../stack/stack.ts';

/** With fewer merged tasks to go on, a forecast would be a guess. */
export const FEWEST_SAMPLES = 3;
/** Agents, models and the code base change, so only the latest merges speak of the next. */
const MOST_SAMPLES = 100;

export interface TaskLeft {
  /** It needs the owner for more than an approval, now or before it can merge. */
  blocked: boolean;
  /** Absent while nobody knows whether it needs one. */
  approval?: 'awaited' | 'given';
  change?: Change;
  /** Its change has been signed off, so others may be stacked on it. */
  sound: boolean;
  /** Lower starts first. */
  rank: number;
  /** The tasks that it waits for, and those that wait for it. */
  prerequisites: TaskLeft[];
  dependents: TaskLeft[];
}

/**
 * The tasks that can still be done. One that comes after a skipped task, or is in a cycle, never can be. There is no
 * recursion, since a chain may be 10,000 long.
 */
export function workLeft({ world, plan }: View): TaskLeft[] {
  const changes = new Map(plan.ledger.changes.map((change) => [change.task, change]));
  const ranks = new Map(dispatchOrder(world.roadmap.tasks, world.config.order).map(({ id }, rank) => [id, rank]));
  const undone = plan.tasks.filter(({ state }) => state !== 'done');
  const waits = new Map(plan.waits.map((wait) => [wait.task, wait]));
  const tasks = new Map<string, TaskLeft>();
  for (const { id, state, held } of undone) {
    const change = changes.get(id);
    const head = change && factsOf(world, change).head;
    const awaited = change && commitToApprove(world, change, waits.get(id)) !== undefined;
    const given = change && head !== undefined && (isApproved(change, head) || change.queued_at !== undefined);
    tasks.set(id, {
      blocked: (state === 'blocked' && !awaited) || held === true,
      approval: awaited ? 'awaited' : given ? 'given' : undefined,
      change,
      sound: change !== undefined && head !== undefined && isSignedOff(change, head),
      rank: change ? -1 : (ranks.get(id) ?? 0),
      prerequisites: [],
      dependents: [],
    });
  }
  for (const { id, depends_on } of undone) {
    const task = tasks.get(id);
    const stack = task?.change && stackOf(world, task.change);
    for (const other of new Set([...depends_on, ...(stack ? unmergedUnder(plan.ledger, stack) : [])])) {
      const prerequisite = tasks.get(other);
      if (task && prerequisite?.dependents.push(task)) task.prerequisites.push(prerequisite);
    }
  }
  const skipped = new Set(undone.filter(({ state }) => state === 'skipped').map(({ id }) => tasks.get(id)));
  const met = new Map<TaskLeft, number>();
  const left = [...tasks.values()].filter((task) => task.prerequisites.length === 0 && !skipped.has(task));
  for (const { dependents } of left) {
    for (const dependent of dependents) {
      met.set(dependent, (met.get(dependent) ?? 0) + 1);
      if (met.get(dependent) === dependent.prerequisites.length && !skipped.has(dependent)) left.push(dependent);
    }
  }
  return left;
}

/** What `read` makes of each of the latest merges, where it makes anything. */
export function samplesOf<T>(finished: Finished[], read: (line: Finished) => T | undefined): T[] {
  const lines = finished.slice(-2 * MOST_SAMPLES).filter(({ end }) => end === 'merged');
  return lines.flatMap((line) => [read(line)].filter((sample) => sample !== undefined)).slice(-MOST_SAMPLES);
}
