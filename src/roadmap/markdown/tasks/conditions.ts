import { countedIn, numberingAt } from '../numbering.ts';
import { CALLED_WORK, namesConditions } from '../sections.ts';
import { ancestorsOf, descendantsOf, hasBoxes, type Node, type Outline } from '../syntax/outline.ts';
import type { Unit } from './box-task.ts';

export interface Units {
  units: Unit[];
  /** Boxes that only the plan's shape shows to be conditions. The owner is told of these. */
  doubtful: Node[];
}

/** Boxes with no id are conditions where their list is called so, or where the tasks around them have another shape. */
export function withoutConditions(outline: Outline, units: Unit[], headings: Node[]): Units {
  const isLoose = ({ node, headline, details }: Unit): boolean =>
    node.kind === 'item' && !details && (headline.id === undefined || headline.isBare) && !numberingAt(node);
  const named = new Set(units.filter((unit) => !unit.headline.id && isLoose(unit) && namesConditions(unit.node)));
  const rest = units.filter((unit) => !named.has(unit));
  const steps = headings.flatMap(descendantsOf).filter(({ box }) => box).length;
  const isLedByHeadings =
    headings.filter((node) => numberingAt(node)?.kind === 'task' || hasBoxes(node)).length > 1 &&
    rest.every(isLoose) &&
    (steps === 0 ? headings.every((node) => numberingAt(node)?.kind === 'task') : steps >= rest.length);
  const numbered = new Set(rest.flatMap((unit) => (isLoose(unit) ? [] : (unit.node.parent ?? []))));
  const isAside = ({ node, headline }: Unit): boolean =>
    !headline.id && /[:：][*_]*$/.test(node.label ?? '') && node.parent !== undefined && numbered.has(node.parent);
  const isRule = ({ node }: Unit): boolean => /\bconstraints\W*$/i.test(node.parent?.title ?? '');
  const items = rest.filter(({ node }) => node.kind === 'item');
  const hasOthers = !rest.every(isRule);
  const isClosing = headings.length === 0 && items.every(isLoose) && closesPhases(outline, items);
  const doubtful = new Set(
    rest.filter(
      (unit) => isLoose(unit) && (isLedByHeadings || isClosing || isAside(unit) || (isRule(unit) && hasOthers)),
    ),
  );
  if (rest.length + headings.length === 0 && !units.some(({ node }) => (node.parent?.level ?? 1) > 1 || node.label))
    return { units, doubtful: [] };
  return { units: rest.filter((unit) => !doubtful.has(unit)), doubtful: [...doubtful].map(({ node }) => node) };
}

/** Whether the boxes only follow phases that have none. Called tasks, or marked before any phase is, they are the work. */
function closesPhases({ nodes }: Outline, boxes: Unit[]): boolean {
  const phases = [...countedIn(nodes)].filter((node) => node.kind === 'heading' && numberingAt(node)?.kind === 'phase');
  const end = phases.reduce((last, phase) => Math.max(last, phase.end), 0);
  const isBegun = phases.some(({ box }) => box);
  const isAfter = ({ node }: Unit): boolean =>
    node.line >= end &&
    (isBegun || !node.box?.mark) &&
    !ancestorsOf(node).some(({ level, title }) => level > 1 && CALLED_WORK.test(title));
  return phases.length > 1 && boxes.every(isAfter);
}
