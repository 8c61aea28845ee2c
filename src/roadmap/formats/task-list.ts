import type { Grouping } from '../../config/sources.ts';
import { chain, runsOf } from '../graph/sequence.ts';
import { checkTaskCount } from '../limits.ts';
import { pathsOf } from '../markdown/details.ts';
import { groundRulesOf } from '../markdown/ground-rules.ts';
import { notePhases } from '../markdown/order/order.ts';
import { addSharedNeeds } from '../markdown/order/shared-needs.ts';
import type { Node, Outline } from '../markdown/syntax/outline.ts';
import { boxTask, unitOf, type Unit } from '../markdown/tasks/box-task.ts';
import { grouped } from '../markdown/tasks/grouping.ts';
import { outermostBoxes } from '../markdown/tasks/units.ts';
import { DEFAULT_PRIORITY, type ParsedTask, type Sheet } from '../parsed-task.ts';
import { kiroUnits } from './kiro.ts';

export type Dialect = 'spec-kit' | 'kiro' | 'openspec';

/** The tasks.md of Spec Kit, Kiro or OpenSpec: one task after another, unless they are marked parallel. */
export function readTaskList(outline: Outline, dialect: Dialect, groupBy?: Grouping): Sheet {
  const boxes = outermostBoxes(outline.nodes);
  checkTaskCount(boxes.length, outline.file);
  const kiro = dialect === 'kiro' ? kiroUnits(outline, boxes) : undefined;
  const units = kiro?.units ?? flatUnits(outline, boxes, dialect);
  const tasks = new Map(units.map((unit) => [unit.node, boxTask(outline, unit)]));
  for (const [node, parsed] of tasks) {
    // Order is given by position, and a user story's P1 says nothing about the set-up that comes before it.
    parsed.priority = DEFAULT_PRIORITY;
    kiro?.adopt(node, parsed);
    if (dialect === 'spec-kit' && parsed.files.length === 0) parsed.files = filesInTitle(parsed.title);
  }
  addSharedNeeds(outline, tasks);
  notePhases(outline, tasks);

  const parsedTasks = groupBy ? grouped(outline, tasks, groupBy, kiro?.tops) : [...tasks.values()];
  chain(groupBy ? parsedTasks.map((parsed) => [parsed]) : stagesOf(units, tasks, kiro?.tops));
  if (dialect === 'openspec' && /(?:^|\/)changes\/archive\//.test(outline.file))
    for (const parsed of parsedTasks)
      if (parsed.status === 'open') Object.assign(parsed, { status: 'skipped', skipReason: 'its change is archived' });
  const groundRules = groundRulesOf(
    outline,
    units.map(({ node }) => node),
  );
  return { file: outline.file, parsedTasks, groundRules, problems: outline.problems };
}

function flatUnits(outline: Outline, boxes: Node[], dialect: Dialect): Unit[] {
  const units = boxes.map((node) => unitOf(outline, node));
  const isNumbered = ({ headline }: Unit): boolean =>
    (dialect === 'spec-kit' ? /^T-?\d/i : /^\d/).test(headline.id ?? '');
  // Spec Kit numbers every task, so a box in a list without numbers is a note about the file or the feature.
  const lists = new Set(units.filter(isNumbered).map(({ node }) => node.parent));
  for (const unit of units)
    if (unit.headline.isBare && !isNumbered(unit))
      unit.headline = { ...unit.headline, id: undefined, title: unit.headline.whole };
  return dialect === 'spec-kit' && lists.size > 0 ? units.filter(({ node }) => lists.has(node.parent)) : units;
}

function stagesOf(units: Unit[], tasks: ReadonlyMap<Node, ParsedTask>, tops?: ReadonlyMap<Node, Node>): ParsedTask[][] {
  const place = ({ node }: Unit): Node | undefined =>
    tops?.get(node) === node ? node.parent : (tops?.get(node) ?? node.parent);
  const isParallel = ({ headline }: Unit): boolean => headline.tags.has('parallel');
  const required = units.filter(({ node }) => tasks.get(node)?.status !== 'skipped');
  const runs = runsOf(required, (a, b) => isParallel(a) && isParallel(b) && place(a) === place(b));
  return runs.map((run) => run.flatMap(({ node }) => tasks.get(node) ?? []));
}

/** Spec Kit asks for the exact path in each task's description. */
function filesInTitle(title: string): string[] {
  const words = title
    .split(/[\s`(),]+/)
    .filter((word) => word.length < 300 && /^[\w.@-]+(?:\/[\w.@[\]-]+)+\.\w+$/.test(word));
  return pathsOf(words);
}
