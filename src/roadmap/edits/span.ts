import type { Task } from '../../model/task.ts';

/** Where a Markdown task stands in its file. */
export function spanOf(text: string, task: Task): { start: number; own: string } {
  const lines = text.split(/(?<=\n)/);
  const start = lines.slice(0, task.line - 1).join('').length;
  const own = lines.slice(task.line - 1, task.line - 1 + linesOf(task).length);
  return { start, own: own.join('').trimEnd() };
}

export function linesOf({ text }: Task): string[] {
  return text
    .replace(/^Under: .*\n\n/, '')
    .trimEnd()
    .split('\n');
}
