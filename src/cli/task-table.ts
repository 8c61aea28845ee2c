import { stateInWords } from '../engine/explain/task-views.ts';
import type { TaskView } from '../model/plan.ts';
import { paint, paintState, table } from './output.ts';

/** Tasks with their states, and further columns by heading. */
export function taskTable(
  tasks: TaskView[],
  columns: Record<string, (task: TaskView) => string>,
  fit?: Parameters<typeof table>[2],
): string {
  const rows = tasks.map((task) => [
    task.id,
    stateInWords(task),
    task.title,
    ...Object.values(columns).map((cell) => cell(task)),
  ]);
  return table(
    [['TASK', 'STATE', 'TITLE', ...Object.keys(columns)], ...rows],
    (cell, column, row) => {
      const task = tasks[row - 1];
      if (!task) return paint('dim', cell);
      return column === 1 ? paintState(task.state, cell) : cell;
    },
    fit,
  );
}
