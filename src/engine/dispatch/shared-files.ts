import type { Task } from '../../model/task.ts';

/**
 * A path for which the task must come after the other: one that both list, itself or as part of a folder. A P0 task
 * comes after none of lower priority, which pays for that with a clash at worst.
 */
export function sharedFile(task: Task, other: Task): string | undefined {
  if (task.priority <= 0 && other.priority > 0) return undefined;
  return task.files.find((file) => other.files.some((theirs) => overlap(file, theirs)));
}

function overlap(a: string, b: string): boolean {
  const [one = '', two = ''] = [a, b].map((path) => `${path.replace(/^\.\/|\/$/g, '')}/`);
  return one.startsWith(two) || two.startsWith(one);
}
