import type { FileSource } from '../../config/sources.ts';
import type { Problem } from '../../model/task.ts';
import { resolverOf } from '../graph/resolver.ts';
import { isOrderedBy, putInSequence } from '../graph/sequence.ts';
import { groundRulesOf } from '../markdown/ground-rules.ts';
import { numberingAt } from '../markdown/numbering.ts';
import { readCrossReferences } from '../markdown/order/cross-references.ts';
import {
  impliedSequence,
  notePhases,
  orderSections,
  orderSilentSteps,
  orderUnderBullets,
  statesItsOrder,
} from '../markdown/order/order.ts';
import { addSharedNeeds, sectionNeeds } from '../markdown/order/shared-needs.ts';
import { groupNameOf } from '../markdown/references.ts';
import { ancestorsOf, hasBoxes, linesCovered, type Node, type Outline } from '../markdown/syntax/outline.ts';
import { type Table, tablesOf } from '../markdown/syntax/tables.ts';
import { boxTask } from '../markdown/tasks/box-task.ts';
import { grouped } from '../markdown/tasks/grouping.ts';
import { leftOut } from '../markdown/tasks/left-out.ts';
import { readProgress } from '../markdown/tasks/progress.ts';
import { unitsOf } from '../markdown/tasks/units.ts';
import { slugOf } from '../names.ts';
import type { ParsedTask, Sheet } from '../parsed-task.ts';
import { listsPhases, type TableTask, tableTasks } from './table.ts';

/** Any Markdown plan. Its tasks are its outermost boxes, its numbered headings, or else the rows of its tables. */
export function readChecklist(outline: Outline, { group_by, sequence: asked }: FileSource): Sheet {
  const found = unitsOf(outline);
  const isPartOf = (nodes: Node[], { line }: Table): boolean =>
    nodes.some((node) => node.line < line && line < node.end);
  const spans = found.units.flatMap(({ node, details }) => (details ? [node, details] : node));
  const tables = tablesOf(outline);
  const listed = tables
    .map((table) => ({ table, rows: tableTasks(outline, table) }))
    .filter((it) => it.rows.length > 0);
  const detailed = listed.filter(({ table }) => !listsPhases(table));
  const rows = detailed.length + spans.length > 0 ? detailed : listed;
  // Phases that hold tables of tasks are no tasks themselves.
  const isTabular =
    rows.length > 0 &&
    found.units.every(({ node }) => !hasBoxes(node) && numberingAt(node)?.kind === 'phase') &&
    (spans.length === 0 || rows.some(({ table }) => isPartOf(spans, table)));
  const units = isTabular ? [] : found.units;
  const tasks = new Map(
    isTabular
      ? rows.flatMap((it) => it.rows.map(({ node, parsed }) => [node, parsed] as const))
      : units.map((unit) => [unit.node, boxTask(outline, unit)] as const),
  );
  for (const [{ box }, parsed] of tasks) parsed.loose = isTabular || !box || parsed.context !== undefined;
  const taken = isTabular ? [...tasks.keys()] : spans;
  const beside = isTabular ? [] : rows.filter(({ table }) => !isPartOf(spans, table));
  const unread = beside.flatMap(({ table, rows: own }) => unreadTable(outline, table, own, tasks));
  // Headings such as "Stage 2 notes" may stand beside a table that has all the stages.
  const hasOnlyPhases =
    units.length > 0 && units.every(({ node }) => node.kind === 'heading' && numberingAt(node)?.kind === 'phase');
  const fuller = listed.find((it) => hasOnlyPhases && listsPhases(it.table) && it.rows.length > units.length);
  if (fuller) unread.push(tableLeftOut(outline, fuller.table));
  if (!isTabular) readProgress(outline, tasks, tables);
  const tasksStateOrder = statesItsOrder([...tasks.values()]);
  const shared = addSharedNeeds(outline, tasks, isTabular ? [] : tables);
  notePhases(outline, tasks);

  const sequence = asked ?? impliedSequence(units, [...tasks.values()]);
  const parsedTasks = group_by ? grouped(outline, tasks, group_by) : [...tasks.values()];
  putInSequence(parsedTasks, group_by && sequence !== 'none' ? 'tasks' : sequence);
  if (sequence === 'none' && !asked && !group_by) {
    const onlySectionsStateOrder = !tasksStateOrder && shared.every(({ subject }) => groupNameOf(subject));
    if (!statesItsOrder(parsedTasks)) orderUnderBullets(tasks);
    else if (onlySectionsStateOrder)
      orderSections(units, tasks, (phase) => shared.length + sectionNeeds(outline, phase).length === 0);
    else orderSilentSteps(units, parsedTasks);
  }
  const crossed =
    group_by || asked ? [] : readCrossReferences(outline, tasks, [...taken, ...shared], isOrderedBy(sequence));
  return {
    file: outline.file,
    parsedTasks,
    groundRules: groundRulesOf(outline, taken),
    problems: [...outline.problems, ...leftOut(outline, taken, found.doubtful), ...unread, ...crossed],
    positional: true,
    reading: {
      from: isTabular ? 'a table' : shapeOf([...tasks.keys()]),
      sequence,
      conditions: conditionsBeside(outline, taken),
    },
  };
}

/** Reports a table beside the tasks whose open rows are mostly no task. */
function unreadTable(
  outline: Outline,
  table: Table,
  rows: TableTask[],
  tasks: ReadonlyMap<Node, ParsedTask>,
): Problem[] {
  const resolve = resolverOf([...tasks.values()]);
  const strangers = rows.filter(({ parsed: row }) => {
    const meant = resolve(row.id) ?? resolve(slugOf(row.title));
    return !meant && row.status === 'open' && row.boxStates !== '';
  });
  if (strangers.length * 2 <= rows.length || !table.columns.some((column) => /task|story/i.test(column))) return [];
  return [tableLeftOut(outline, table)];
}

function tableLeftOut({ file }: Outline, { line }: Table): Problem {
  const message =
    'This table looks like tasks, but is left out, as the file has others. Write its rows like them, or move it to a file of its own.';
  return { file, line: line + 1, message };
}

function shapeOf(nodes: Node[]): string {
  if (nodes.some(({ kind, box }) => kind === 'item' && !box)) return 'a numbered list';
  const shapes = new Set(nodes.map(({ kind }) => (kind === 'heading' ? 'headings' : 'boxes')));
  return [...shapes].sort().join(' and ') || 'boxes';
}

/** How many outermost boxes are neither a task, nor in one, nor the list of the sections that hold tasks. */
function conditionsBeside(outline: Outline, taken: readonly Node[]): number {
  const inTask = linesCovered(outline, taken);
  return outline.nodes.filter(
    (node) =>
      node.box &&
      node.title &&
      !inTask[node.line] &&
      !/^\W*phase \d/i.test(node.title) &&
      !ancestorsOf(node).some(({ box }) => box),
  ).length;
}
