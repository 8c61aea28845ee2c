import type { Task } from '../../model/task.ts';

/** A path of the task's that the other lists too, itself or as part of a folder. */
export function sharedFile(task: Task, other: Task): string | undefined {
  return task.files.find((file) => other.files.some((theirs) => overlap(file, theirs)));
}

function overlap(a: string, b: string): boolean {
  const [one = '', two = ''] = [a, b].map((path) => `${path.replace(/^\.\/|\/$/g, '')}/`);
  return one.startsWith(two) || two.startsWith(one);
}
