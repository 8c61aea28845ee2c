import type { TextEdit } from '../../os/decode.ts';
import { checkTaskCount } from '../limits.ts';
import { pathsOf, proofsOf } from '../markdown/details.ts';
import { columnField, type Field, valuesOf } from '../markdown/fields.ts';
import { headlineOf, priorityOf, SKIPPING_TAGS } from '../markdown/headline.ts';
import { groupNameOf, referencesOf } from '../markdown/references.ts';
import { sectionAt } from '../markdown/sections.ts';
import type { Node, Outline } from '../markdown/syntax/outline.ts';
import type { Cell, Row, Table } from '../markdown/syntax/tables.ts';
import { plain } from '../markdown/syntax/wording.ts';
import { slugOf } from '../names.ts';
import { DEFAULT_PRIORITY, parsedTask, type ParsedTask } from '../parsed-task.ts';
import { standingOfCell } from '../status.ts';

export interface TableTask {
  /** Stands for its row, under the heading that its table has. */
  node: Node;
  parsed: ParsedTask;
}

const WHOLE_PHASES = /^(?:phase|milestone|stage)$/;
const TITLES = [
  /^(?:title|name|summary|task (?:name|title|description))$/,
  /^(?:tasks?|story|step|(?:work |action )?item|action|to-?do|tarea|tarefa|tâche|aufgabe|задача|任[务務]|タスク|작업)$/,
  /^(?:description|feature|deliverable|work|what)$/,
  WHOLE_PHASES,
];
const PHASES = /^(?:phase|milestone|stage|step|wave|sprint|week)$/;
const IDS = /^(?:(?:task|story|item) ?)?(?:id|#|no\.?|number)$/;
const MARK = /^(?:\[([ xX])\]|(✅))\s*/;

/** The rows of a table of tasks. Any other table has none. */
export function tableTasks(outline: Outline, table: Table): TableTask[] {
  checkTaskCount(table.rows.length, outline.file);
  const names = table.columns.map((column) => plain(column).toLowerCase());
  const holdsIds = (column: number): boolean =>
    table.rows.every(({ cells }) => /^(?:\p{L}+ )?\S*\d\S*$/u.test(plain(cells[column]?.text ?? '').replace(MARK, '')));
  const columnOf = (pattern: RegExp): number => names.findIndex((name) => pattern.test(name));
  const firstNamesRows =
    !PHASES.test(names[0] ?? '') &&
    columnField(names[0] ?? '') === 'other' &&
    new Set(table.rows.map(({ cells }) => cells[0]?.text)).size === table.rows.length;
  // Beside `Task`, a `Step` column that repeats itself only groups the rows.
  const titled = TITLES.flatMap((pattern) =>
    names.flatMap((name, column) => (pattern.test(name) ? column : [])),
  ).filter((column) => names[column] !== 'step' || !names.includes('task') || isDistinct(table.rows, column));
  const title = titled.find((column) => !holdsIds(column));
  const id = [columnOf(IDS), ...titled, firstNamesRows ? 0 : -1].find((column) => column >= 0 && holdsIds(column));
  const fields = table.columns.map(columnField);
  // A table of costs has items too.
  const isCalledTasks = names.some(
    (name) =>
      name.startsWith('task') ||
      (TITLES[1]?.test(name) && (name !== 'item' || id !== undefined)) ||
      (name === 'milestone' && id !== undefined),
  );
  if (title === undefined || !(fields.includes('status') || fields.includes('needs') || isCalledTasks)) return [];

  const parent = outline.nodes.findLast(
    ({ kind, line, end }) => kind === 'heading' && line < table.line && end > table.line,
  );
  if (parent && sectionAt(parent).notWork) return [];
  const rows = table.rows.filter(({ cells }) => cells[title]?.text && !/^\W*total\b/i.test(cells[title].text));
  const labels = phaseLabels(rows, columnOf(PHASES));
  return rows.map((row, at) => ({
    node: {
      kind: 'item',
      level: 0,
      line: row.line,
      end: row.line + 1,
      title: '',
      label: labels[at],
      parent,
      children: [],
    },
    parsed: rowTask(outline, table, row, { title, id, fields, parent }),
  }));
}

/** Whether each row is a whole phase. Beside other tables of tasks, or within a phase, such a table only sums up. */
export function listsPhases({ columns, rows }: Table): boolean {
  const names = columns.map((column) => plain(column).toLowerCase());
  const column = names.findIndex((name) => WHOLE_PHASES.test(name));
  return isDistinct(rows, column) && !names.some((name) => TITLES[1]?.test(name));
}

/** Whether each row has a text of its own in the column. */
function isDistinct(rows: Row[], column: number): boolean {
  return new Set(rows.map(({ cells }) => cells[column]?.text).filter(Boolean)).size === rows.length;
}

/** A column of phases or steps orders the rows, as "Phase 2" above a list does. An empty cell continues the one above. */
function phaseLabels(rows: Row[], column: number): Array<string | undefined> {
  const labels = new Map<string, string>();
  let current: string | undefined;
  return rows.map(({ cells }) => {
    const text = cells[column]?.text;
    if (!text) return current;
    current = labels.get(text) ?? `Phase ${/^\W*\p{L}* ?(\d[\d.]*)/u.exec(text)?.[1] ?? labels.size}`;
    labels.set(text, current);
    return current;
  });
}

interface Layout {
  title: number;
  id: number | undefined;
  fields: Array<Field['name']>;
  parent: Node | undefined;
}

function rowTask(outline: Outline, { columns }: Table, { line, cells }: Row, layout: Layout): ParsedTask {
  const textAt = (column: number): string => cells[column]?.text.replace(MARK, '') ?? '';
  const fields = layout.fields.map((name, column) => ({
    name,
    values: [textAt(column)].filter(Boolean),
    line,
    end: line + 1,
  }));
  const headline = headlineOf(textAt(layout.title));
  const id =
    layout.id === undefined
      ? headline.isBare
        ? undefined
        : headline.id
      : plain(textAt(layout.id)).replace(/^\p{L}+ |^#|\.$/gu, '');
  const title = layout.id === undefined && id !== undefined ? headline.title : headline.whole;
  const status = cells[layout.fields.indexOf('status')];
  const said = columns.flatMap((column, at) =>
    cells[at] === status || !textAt(at) ? [] : `${plain(column)}: ${textAt(at)}`,
  );
  const byPlace = layout.parent && sectionAt(layout.parent).finished ? 'done' : '';
  const standing = standingOfCell(status?.text ?? MARK.exec(cells[layout.title]?.text ?? '')?.[0] ?? byPlace);
  const isLater =
    standing.status === 'open' &&
    ((layout.parent && sectionAt(layout.parent).later) || SKIPPING_TAGS.some((tag) => headline.tags.has(tag)));
  return parsedTask({
    id: id ?? slugOf(title),
    context: id === undefined ? (layout.parent?.title ?? '') : undefined,
    title,
    file: outline.file,
    line: line + 1,
    text: said.join('\n'),
    wording: said,
    priority: priorityOf(valuesOf(fields, 'priority')[0] ?? '') ?? headline.priority ?? DEFAULT_PRIORITY,
    acceptance: valuesOf(fields, 'acceptance'),
    proofs: proofsOf(fields),
    files: pathsOf(valuesOf(fields, 'files')),
    hardware: headline.tags.has('hardware'),
    docs: headline.tags.has('docs'),
    aliases: [groupNameOf(layout.parent?.title ?? '') ?? []].flat(),
    needs: [...headline.needs, ...valuesOf(fields, 'needs').flatMap(referencesOf)],
    blocks: [...headline.blocks, ...valuesOf(fields, 'blocks').flatMap(referencesOf)],
    statesNeeds: layout.fields.includes('needs'),
    boxStates: status?.text ?? '',
    marks: markOf(outline.offsets[line] ?? 0, status, cells[layout.title]),
    ...(isLater ? { status: 'skipped', skipReason: 'it is optional or put off' } : standing),
  });
}

/** A table with no status column gets a box before the title. */
function markOf(offset: number, status: Cell | undefined, title: Cell | undefined): TextEdit[] {
  const cell = status ?? title;
  if (!cell) return [];
  const start = offset + cell.at;
  if (!status) return [{ start, end: start + (MARK.exec(cell.text)?.[0].length ?? 0), text: '[x] ' }];
  const text = /^(?:- )?\[/.test(cell.text) ? '[x]' : /^[^\p{L}\d-]+$/u.test(cell.text) ? '✅' : 'Done';
  return [{ start, end: start + cell.text.length, text }];
}
