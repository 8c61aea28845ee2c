import { resolverOf } from '../../graph/resolver.ts';
import type { ParsedTask } from '../../parsed-task.ts';
import { standingOfCell } from '../../status.ts';
import { columnField, ownFieldsOf, valuesOf } from '../fields.ts';
import { headlineOf } from '../headline.ts';
import { groupNameOf } from '../references.ts';
import { ancestorsOf, hasBoxes, linesCovered, type Node, type Outline } from '../syntax/outline.ts';
import { cellsOf, type Table } from '../syntax/tables.ts';
import { plain, wordsOf } from '../syntax/wording.ts';

const TICK = /^[*_~]{0,2}(?:[✅✓✔☑]|\[x\])|[✅✓✔]\uFE0F?$/iu;
const SAY_WHICH = 'which may mean that it is done. Put [x] or [ ] before its title.';

/**
 * A task with no box may have its progress kept elsewhere. A status column, or its section's status, is believed. A tick
 * beside its name or on all its bullets is left to the owner, since people also put ticks before what is yet to be met.
 */
export function readProgress(outline: Outline, tasks: ReadonlyMap<Node, ParsedTask>, tables: readonly Table[]): void {
  const boxless = new Map([...tasks].filter(([node, { status }]) => status === 'open' && !hasBoxes(node)));
  if (boxless.size === 0) return;
  const unsettled = new Set(boxless.values());
  const settle = (parsed: ParsedTask, isDone: boolean): void => {
    if (unsettled.delete(parsed) && isDone) Object.assign(parsed, { status: 'done', problem: undefined });
  };
  const doubt = (parsed: ParsedTask, why: string): void => {
    if (unsettled.has(parsed)) parsed.problem ??= `${why}, ${SAY_WHICH}`;
  };
  const resolve = resolverOf([...tasks.values()]);
  const namedBy = (written: string): ParsedTask[] => {
    const text = plain(written.slice(0, 400)).replace(/^(?:\[x\]|[^\p{L}\d])+/iu, '');
    return resolve(groupNameOf(text) ?? headlineOf(text).id ?? text) ?? [];
  };
  const isRead = linesCovered(outline, tasks.keys());

  for (const { line, end, columns, rows } of tables) {
    const status = columns.findIndex((column) => columnField(column) === 'status');
    if (status < 1 || isRead[line]) continue;
    isRead.fill(1, line, end);
    for (const { cells } of rows) {
      const meant = cells.slice(0, Math.min(status, 2)).map(({ text }, at) => {
        // Under "Phase", the row "2. Search" is phase 2.
        const isCounted = /^\W*\d/.test(text) && groupNameOf(`${columns[at]} 1`);
        return namedBy(isCounted ? `${columns[at]} ${text}` : text);
      });
      // A row may give its phase before its task.
      const [narrowest = []] = meant.filter(({ length }) => length > 0).toSorted((a, b) => a.length - b.length);
      for (const parsed of narrowest) settle(parsed, standingOfCell(cells[status]?.text ?? '').status === 'done');
    }
  }

  const statuses = new Map<Node, string | undefined>();
  const statusOf = (node: Node): string | undefined => {
    if (!statuses.has(node)) statuses.set(node, valuesOf(ownFieldsOf(outline, node), 'status')[0]);
    return statuses.get(node);
  };
  for (const [node, parsed] of boxless) {
    const stating = [node, ...ancestorsOf(node)].find((it) => statusOf(it) !== undefined);
    const isDone = stating !== undefined && standingOfCell(statusOf(stating) ?? '').status === 'done';
    if (stating === node) settle(parsed, false);
    else if (isDone && stating.level > 1) settle(parsed, true);
    else if (isDone) doubt(parsed, 'The status of the whole plan is done');
    const items = node.children.filter(({ kind }) => kind === 'item');
    if (items.length > 0 && items.every(({ title }) => TICK.test(title))) doubt(parsed, 'All its bullets have a tick');
  }

  outline.lines.forEach((text, line) => {
    if (isRead[line] || outline.samples.has(line) || !/[✅✓✔☑]|\[x\]/iu.test(text)) return;
    const cells = cellsOf(text.replace(/^[\s>]+/, '')).map((cell) => cell.text);
    const name = wordsOf(cells[0] ?? '');
    // A bare number is as likely to count criteria.
    if (!/^\P{L}*\d/u.test(name) && [name, ...cells].some((cell) => TICK.test(cell)))
      for (const parsed of namedBy(name)) doubt(parsed, 'It has a tick beside its name elsewhere in the file');
  });
}
