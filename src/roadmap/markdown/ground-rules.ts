import { linesCovered, type Outline, type Span } from './syntax/outline.ts';

/** The file without its tasks and its comments. */
export function groundRulesOf(outline: Outline, tasks: readonly Span[]): string {
  const inTask = linesCovered(outline, tasks);
  return outline.lines
    .filter((_, line) => !inTask[line] && outline.samples.get(line) !== 'comment')
    .map((line) => line.trimEnd())
    .join('\n')
    .replace(/\n{3,}/g, '\n\n')
    .trim();
}
