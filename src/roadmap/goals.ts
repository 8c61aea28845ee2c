import { afterLabel } from '../model/done.ts';
import type { Task } from '../model/task.ts';
import { oneLine } from '../model/text/text.ts';
import { outlineOf } from './markdown/syntax/outline.ts';

const ENDS_A_PARAGRAPH = /^\s*(?:$|[-*+>|] |\d+[.)] |#|\[.?\]|```|[*_]*[\w ]{1,30}[*_]*:)/;

/**
 * Gives the tasks of one Markdown file its `Goal:` lines. One that is under a heading with only some of the tasks is
 * that phase's, and any other is the plan's.
 */
export function addGoals(file: string, text: string, tasks: Task[]): void {
  if (!/^\W{0,8}goal\W{0,3}:/im.test(text)) return;
  const { lines, samples, nodes, lineNumber } = outlineOf(file, text);
  const headings = nodes.filter(({ kind }) => kind === 'heading');
  const rules = new Set(tasks[0]?.groundRules.split('\n'));
  for (const [at, line] of lines.entries()) {
    // A task's own "Goal:" is in its text, and not in the ground rules.
    const said = samples.has(at) || !rules.has(line.trimEnd()) ? undefined : afterLabel('Goal', line);
    if (said === undefined) continue;
    const end = lines.findIndex((next, index) => index > at && ENDS_A_PARAGRAPH.test(next));
    const goal = oneLine([said, ...lines.slice(at + 1, end < 0 ? undefined : end)].join(' '), 2000);
    if (goal === '') continue;
    const heading = headings.findLast((node) => node.line < at);
    const next = heading && headings.find((node) => node.line > at && node.level <= heading.level);
    const under = tasks.filter(
      (task) => task.line > lineNumber(heading?.line ?? 0) && (!next || task.line < lineNumber(next.line)),
    );
    const isPhase = under.length > 0 && (under.length < tasks.length || under[0]?.goal !== undefined);
    if (heading && isPhase) for (const task of under) task.phaseGoal = { title: oneLine(heading.title, 100), goal };
    else for (const task of tasks) task.goal ??= goal;
  }
}
