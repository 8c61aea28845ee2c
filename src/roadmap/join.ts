import type { Task } from '../model/task.ts';
import { oneLine, someOf } from '../model/text/text.ts';
import { cyclesOf } from './graph/cycles.ts';
import { keyOf } from './names.ts';

/** Makes one roadmap of several kinds of source: resolves what each left `elsewhere`, and blocks clashes and cycles. */
export function joinSources(listed: readonly Task[]): Task[] {
  const byId = new Map<string, Task>();
  const tasks = listed.flatMap(({ ...task }) => {
    const namesake = byId.get(keyOf(task.id));
    if (namesake && task.tracker !== undefined) {
      if (namesake.status === 'open' || task.status === 'open')
        namesake.problem ??= `Two tasks have the id ${task.id}; the other is "${oneLine(task.title, 80)}". Give each its own id.`;
      return [];
    }
    byId.set(keyOf(task.id), task);
    return [task];
  });
  for (const task of tasks) {
    for (const reference of task.elsewhere ?? []) {
      const found = byId.get(keyOf(reference));
      if (found) task.dependsOn = [...new Set([...task.dependsOn, found.id])];
      else if (task.status === 'open') task.problem ??= unknownPrerequisite(reference);
    }
  }
  for (const task of tasks) if (task.tracker !== undefined && task.status === 'open') inheritContext(task, byId);
  const before = (task: Task): Task[] =>
    task.status === 'open' ? task.dependsOn.flatMap((id) => byId.get(keyOf(id)) ?? []) : [];
  for (const cycle of cyclesOf(tasks, before)) {
    const problem = cycleProblem(cycle.map(({ id }) => id));
    for (const task of cycle) task.problem ??= problem;
  }
  return tasks;
}

/** A tracker's task that builds on a file's, directly or not, works to that file's goal and ground rules. */
function inheritContext(task: Task, byId: Map<string, Task>): void {
  const reached = new Set([task]);
  for (const one of reached) {
    if (one.file !== '')
      return void Object.assign(task, { goal: one.goal, groundRules: task.groundRules || one.groundRules });
    for (const next of one.dependsOn.flatMap((id) => byId.get(keyOf(id)) ?? [])) reached.add(next);
  }
}

export function unknownPrerequisite(reference: string): string {
  return `Its prerequisite "${oneLine(reference, 80)}" is not in the roadmap. Correct it or remove it.`;
}

export function cycleProblem(ids: string[]): string {
  const who = ids.length === 1 ? 'it waits for itself' : `${someOf(ids, 5)} wait for each other`;
  return `It is in a dependency cycle: ${who}. Remove one dependency.`;
}
