import { plural } from '../model/text/text.ts';
import { append } from './names.ts';
import type { Sheet } from './parsed-task.ts';

const ORDERS = { tasks: 'in order', phases: 'phase after phase', none: 'in any order' };

/** How the plan was read, in one line: "23 tasks from headings, in order; 5 boxes taken as conditions". */
export function describeReading(sheets: readonly Sheet[]): string {
  const alike = new Map<string, Sheet[]>();
  for (const sheet of sheets) {
    const { reading, parsedTasks } = sheet;
    if (!reading || parsedTasks.length === 0) continue;
    const { from, sequence = 'none' } = reading;
    const isStated =
      sequence === 'none' &&
      parsedTasks.some(({ needs, blocks, follows }) => needs.length + blocks.length + follows.length > 0);
    append(alike, `from ${from}, ${isStated ? 'ordered by their prerequisites' : ORDERS[sequence]}`, sheet);
  }
  const kinds = [...alike].map(([how, members]) => {
    const count = members.reduce((sum, { parsedTasks }) => sum + parsedTasks.length, 0);
    return `${plural(count, 'task')} ${how}${members.length > 1 ? ` within each of ${members.length} plans` : ''}`;
  });
  const boxes = sheets.reduce((sum, { reading }) => sum + (reading?.conditions ?? 0), 0);
  const conditions = boxes === 1 ? '1 box taken as a condition' : `${boxes} boxes taken as conditions`;
  return [...(kinds.length > 0 ? kinds : ['no tasks']), ...(boxes > 0 ? [conditions] : [])].join('; ');
}
