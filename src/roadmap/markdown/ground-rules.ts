import type { Node, Outline } from './syntax/outline.ts';

/** The file without its tasks and its comments. */
export function groundRulesOf({ lines, samples }: Outline, tasks: readonly Pick<Node, 'line' | 'end'>[]): string {
  const inTask = new Uint8Array(lines.length);
  for (const { line, end } of tasks) inTask.fill(1, line, end);
  return lines
    .filter((_, line) => !inTask[line] && samples.get(line) !== 'comment')
    .map((line) => line.trimEnd())
    .join('\n')
    .replace(/\n{3,}/g, '\n\n')
    .trim();
}
