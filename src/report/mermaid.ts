import type { TaskState, TaskView } from '../model/plan.ts';
import { oneLine } from '../model/text/text.ts';

const FILLS: Record<TaskState, string> = {
  done: '#c8e6c9',
  skipped: '#eeeeee',
  blocked: '#ffcdd2',
  active: '#bbdefb',
  waiting: '#fafafa',
  ready: '#fff9c4',
};

/** The dependency graph. Nodes are numbered and labels are escaped, so no id or title is read as Mermaid. */
export function mermaid(tasks: TaskView[]): string {
  const nodes = new Map(tasks.map(({ id }, index) => [id, `t${index + 1}`]));
  const label = (text: string): string =>
    oneLine(text, 80).replace(/["#<>&`%\\]/g, (mark) => `#${mark.codePointAt(0)};`);
  return [
    'flowchart TD',
    ...tasks.map(
      ({ id, title, state, held }) =>
        `  ${nodes.get(id)}["${label(`${id}${held ? ' (held)' : ''}: ${title}`)}"]:::${state}`,
    ),
    ...tasks.flatMap(({ id, depends_on }) =>
      depends_on.filter((on) => nodes.has(on)).map((on) => `  ${nodes.get(on)} --> ${nodes.get(id)}`),
    ),
    ...Object.entries(FILLS).map(([state, fill]) => `  classDef ${state} fill:${fill},color:#111`),
  ].join('\n');
}
