import type { Change, Finished } from '../../model/ledger.ts';
import { dispatchOrder } from '../dispatch/order.ts';
import type { View } from '../ports.ts';

/** With fewer merged tasks to go on, a forecast would be a guess. */
export const FEWEST_SAMPLES = 3;
/** Agents, models and the code base change, so only the latest merges speak of the next. */
const MOST_SAMPLES = 100;

export interface TaskLeft {
  /** It needs the owner, now or before it can merge. */
  blocked: boolean;
  change?: Change;
  /** Lower starts first. */
  rank: number;
  /** How many tasks it waits for, and which wait for it. */
  prerequisites: number;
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
  const tasks = new Map<string, TaskLeft>();
  for (const { id, state, held } of undone) {
    const change = changes.get(id);
    const [rank, prerequisites] = [change ? -1 : (ranks.get(id) ?? 0), state === 'skipped' ? Infinity : 0];
    tasks.set(id, { blocked: state === 'blocked' || held === true, change, rank, prerequisites, dependents: [] });
  }
  for (const { id, depends_on } of undone) {
    const task = tasks.get(id);
    for (const other of depends_on) if (task && tasks.get(other)?.dependents.push(task)) task.prerequisites++;
  }
  const met = new Map<TaskLeft, number>();
  const left = [...tasks.values()].filter(({ prerequisites }) => prerequisites === 0);
  for (const { dependents } of left) {
    for (const dependent of dependents) {
      met.set(dependent, (met.get(dependent) ?? 0) + 1);
      if (met.get(dependent) === dependent.prerequisites) left.push(dependent);
    }
  }
  return left;
}

/** What `read` makes of each of the latest merges, where it makes anything. */
export function samplesOf<T>(finished: Finished[], read: (line: Finished) => T | undefined): T[] {
  const lines = finished.slice(-2 * MOST_SAMPLES).filter(({ end }) => end === 'merged');
  return lines.flatMap((line) => [read(line)].filter((sample) => sample !== undefined)).slice(-MOST_SAMPLES);
}
