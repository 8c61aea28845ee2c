import type { Sequence } from '../../../config/sources.ts';
import { resolverOf } from '../../graph/resolver.ts';
import { chain, putInSequence } from '../../graph/sequence.ts';
import { append } from '../../names.ts';
import type { ParsedTask } from '../../parsed-task.ts';
import { countedIn, countingLabel, numberingAt, numberingOf } from '../numbering.ts';
import { ancestorsOf, type Node, type Outline } from '../syntax/outline.ts';
import { plain } from '../syntax/wording.ts';
import type { Unit } from '../tasks/box-task.ts';

/** Tells each task which phase it is in. Phases that count down, as releases often do, are taken from the bottom. */
export function notePhases(outline: Outline, tasks: ReadonlyMap<Node, ParsedTask>): void {
  const lines = [...tasks.keys()].map(({ line }) => line);
  // A section that holds every task orders none of them, but those within it may.
  const holdsAll = ({ line, end }: Node): boolean => line < (lines[0] ?? 0) && (lines.at(-1) ?? 0) < end;
  const counted = new Set([...countedIn(outline.nodes)].filter((node) => !holdsAll(node)));
  const phases = new Map<string, { number: string; parts: Map<string, ParsedTask[]> }>();
  for (const [node, parsed] of tasks) {
    const above = ancestorsOf(node).filter((it) => counted.has(it));
    const [outer, label] = [above.at(-1), countingLabel(node)];
    const { number } = (outer ? numberingAt(outer) : numberingOf(label ?? '')) ?? {};
    if (number === undefined) continue;
    const key = String(outer?.line ?? label);
    const phase = phases.get(key) ?? { number, parts: new Map<string, ParsedTask[]>() };
    phases.set(key, phase);
    // Its numbered parts, such as "2.1 Forms" or "Wave 1", follow each other too.
    append(phase.parts, `${above[0]?.line} ${label}`, parsed);
  }
  const written = [...phases.values()];
  const countsDown = written.every(
    ({ number }, at) => at === 0 || number.localeCompare(written[at - 1]?.number ?? '', 'en', { numeric: true }) < 0,
  );
  (countsDown ? written.toReversed() : written)
    .flatMap(({ parts }) => [...parts.values()])
    .forEach((members, at) => {
      for (const parsed of members) parsed.phase = at;
    });
}

/** The order that a plan's shape implies. One that states its own prerequisites has none beside them. */
export function impliedSequence(units: readonly Unit[], tasks: readonly ParsedTask[]): Sequence {
  return statesItsOrder(tasks) ? 'none' : shapeOrder(units, tasks);
}

/**
 * For a plan in which only sections state prerequisites. The shape still orders the tasks within each, and a phase that
 * `saysNothing` still waits for the one before.
 */
export function orderSections(
  units: readonly Unit[],
  tasks: ReadonlyMap<Node, ParsedTask>,
  saysNothing: (phase: Node) => boolean,
): void {
  const isPhase = (node?: Node): node is Node =>
    node !== undefined && node.level > 1 && numberingAt(node)?.kind === 'phase';
  const tasksOf = (members: Unit[]): ParsedTask[] => members.flatMap(({ node }) => tasks.get(node) ?? []);
  const sections = new Map<Node | undefined, Unit[]>();
  for (const unit of units) {
    const above = ancestorsOf(unit.node).filter(({ kind }) => kind === 'heading');
    append(sections, above.findLast(isPhase) ?? above[0], unit);
  }
  const runsDown = !goesAgainstTheFile([...tasks.values()]);
  // From the bottom, since chaining a phase to the one before clears the order within that one.
  [...sections].toReversed().forEach(([section, members], at, all) => {
    const own = tasksOf(members);
    putInSequence(own, shapeOrder(members, own));
    const [previous, before = []] = all[at + 1] ?? [];
    if (!runsDown || !isPhase(section) || !isPhase(previous) || !saysNothing(section)) return;
    const first = own.filter(({ status, follows }) => status === 'open' && follows.every((it) => it.status !== 'open'));
    chain([tasksOf(before), first]);
  });
}

/** In a plan that runs by its stated prerequisites, a numbered step that states none still waits for those above it. */
export function orderSilentSteps(units: readonly Unit[], tasks: readonly ParsedTask[]): void {
  if (shapeOrder(units, tasks) !== 'tasks' || goesAgainstTheFile(tasks)) return;
  let above: ParsedTask[] = [];
  for (const parsed of tasks.filter(({ status }) => status === 'open')) {
    const isSilent = !parsed.statesNeeds && parsed.needs.length === 0 && !parsed.parallel;
    if (isSilent) parsed.follows = above;
    above = isSilent ? [parsed] : [...above, parsed];
  }
}

/** A plain bullet that names a piece of work has its steps under it, in order. One that only labels a list does not. */
export function orderUnderBullets(tasks: ReadonlyMap<Node, ParsedTask>): void {
  const steps = new Map<Node, ParsedTask[]>();
  for (const [{ parent }, parsed] of tasks)
    if (
      parent?.kind === 'item' &&
      parent.parent?.kind !== 'item' &&
      /\S \S/.test(parent.title) &&
      !/^\*\*|[:：*]$/.test(parent.title)
    )
      append(steps, parent, parsed);
  for (const members of steps.values()) chain(members.map((parsed) => [parsed]));
}

function shapeOrder(units: readonly Unit[], tasks: readonly ParsedTask[]): Sequence {
  if (units.filter(countsUp).length * 2 > tasks.length) return 'tasks';
  return new Set(tasks.flatMap(({ phase }) => phase ?? [])).size > 1 ? 'phases' : 'none';
}

/** A remark on a few tasks of many adds to the order that the plan has, unless it goes against it. */
export function statesItsOrder(tasks: readonly ParsedTask[]): boolean {
  const stating = tasks.filter(({ statesNeeds, needs, blocks }) => statesNeeds || needs.length + blocks.length > 0);
  if (stating.length * 5 > tasks.length || stating.length === 0) return stating.length > 0;
  return goesAgainstTheFile(tasks);
}

function goesAgainstTheFile(tasks: readonly ParsedTask[]): boolean {
  const resolve = resolverOf(tasks, { positional: true });
  const linesOf = (references: string[]): number[] => references.flatMap((it) => resolve(it)?.[0]?.line ?? []);
  return tasks.some(
    ({ line, needs, blocks }) => linesOf(needs).some((at) => at > line) || linesOf(blocks).some((at) => at < line),
  );
}

/** "Step 2" counts, as do "Unit 2:" under any word, "3.2" and Conductor's "Task: Title". An id such as BUG-12 only names. */
function countsUp({ node, isNumbered }: Unit): boolean {
  if (isNumbered) return true;
  const { kind = 'other', word } = numberingAt(node) ?? {};
  if (word !== undefined && /^\W*\p{L}{3,20} [\d.]+[a-z]?(?: ?[:：.)—–]| - )/u.test(plain(node.title.slice(0, 400))))
    return true;
  if (node.kind === 'heading') return kind !== 'other' || /^(?:t-?|m|task-)$/.test(word ?? '');
  // A wave says which of them run together.
  if (kind === 'bare') return /^\W*\d{1,2}[.-]\d{1,2}(?![\d%])/.test(node.title) && !countingLabel(node);
  return kind === 'task' || kind === 'step' || kind === 'phase' || /^\W*task(?::|-\d)/i.test(node.title);
}
