import type { Config } from '../../config/config.ts';
import type { Task } from '../../model/task.ts';

/** The open tasks by priority, then by the longest chain that waits on them if asked, then in roadmap order. */
export function dispatchOrder(tasks: Task[], order: Config['order']): Task[] {
  const open = tasks.filter((task) => task.status === 'open');
  const chains = order === 'critical-path' ? chainLengths(open) : new Map<string, number>();
  return open.sort((a, b) => a.priority - b.priority || (chains.get(b.id) ?? 0) - (chains.get(a.id) ?? 0));
}

/** Walks back from the tasks that nothing waits on. There is no recursion, since a chain may be 10,000 long. */
function chainLengths(tasks: Task[]): Map<string, number> {
  const byId = new Map(tasks.map((task) => [task.id, task]));
  const dependents = new Map<string, number>();
  for (const id of tasks.flatMap((task) => task.dependsOn)) dependents.set(id, (dependents.get(id) ?? 0) + 1);

  const lengths = new Map<string, number>();
  const settled = tasks.filter((task) => !dependents.has(task.id));
  for (const task of settled) {
    for (const id of task.dependsOn) {
      lengths.set(id, Math.max(lengths.get(id) ?? 0, (lengths.get(task.id) ?? 0) + 1));
      dependents.set(id, (dependents.get(id) ?? 0) - 1);
      const prerequisite = byId.get(id);
      if (prerequisite && dependents.get(id) === 0) settled.push(prerequisite);
    }
  }
  return lengths;
}
