import type { Sequence } from '../../config/sources.ts';
import { append } from '../names.ts';
import type { ParsedTask } from '../parsed-task.ts';
import { resolverOf } from '../resolver.ts';
import type { Unit } from './box-task.ts';
import { countedIn, numberingAt, numberingOf, phaseAround } from './numbering.ts';
import type { Node, Outline } from './outline.ts';

/** Tells each task which phase it is in. Phases that count down, as releases often do, are taken from the bottom. */
export function notePhases(outline: Outline, tasks: ReadonlyMap<Node, ParsedTask>): void {
  const lines = [...tasks.keys()].map(({ line }) => line);
  // A section that holds every task orders none of them, but those within it may.
  const holdsAll = ({ line, end }: Node): boolean => line < (lines[0] ?? 0) && (lines.at(-1) ?? 0) < end;
  const counted = new Set([...countedIn(outline.nodes)].filter((node) => !holdsAll(node)));
  const members = new Map<Node | string, ParsedTask[]>();
  for (const [node, parsed] of tasks) {
    const phase = phaseAround(node, counted);
    if (phase !== undefined) append(members, phase, parsed);
  }
  const numbers = [...members.keys()].map(
    (phase) => (typeof phase === 'string' ? numberingOf(phase) : numberingAt(phase))?.number ?? '',
  );
  const countsDown = numbers.every(
    (number, at) => at === 0 || number.localeCompare(numbers[at - 1] ?? '', 'en', { numeric: true }) < 0,
  );
  [...members.values()].forEach((inPhase, at) => {
    for (const parsed of inPhase) parsed.phase = countsDown ? -at : at;
  });
}

/** The order that a plan's shape implies. One that states its own prerequisites has none beside them. */
export function impliedSequence(units: readonly Unit[], tasks: readonly ParsedTask[]): Sequence {
  if (statesItsOrder(tasks)) return 'none';
  if (units.filter(countsUp).length * 2 > tasks.length) return 'tasks';
  return new Set(tasks.flatMap(({ phase }) => phase ?? [])).size > 1 ? 'phases' : 'none';
}

/** A remark on a few tasks of many adds to the order that the plan has, unless it goes against it. */
function statesItsOrder(tasks: readonly ParsedTask[]): boolean {
  const stating = tasks.filter(({ statesNeeds, needs, blocks }) => statesNeeds || needs.length + blocks.length > 0);
  if (stating.length * 5 > tasks.length || stating.length === 0) return stating.length > 0;
  const resolve = resolverOf({ parsedTasks: [...tasks], problems: [], positional: true });
  const linesOf = (references: string[]): number[] => references.flatMap((it) => resolve(it)?.[0]?.line ?? []);
  return stating.some(
    ({ line, needs, blocks }) => linesOf(needs).some((at) => at > line) || linesOf(blocks).some((at) => at < line),
  );
}

/** "Step 2" counts, and so does Conductor's "Task: Title". An id such as BUG-12 only names. */
function countsUp({ node }: Unit): boolean {
  const { kind = 'other', word } = numberingAt(node) ?? {};
  if (node.kind === 'heading') return kind !== 'other' || word === 't' || word === 't-';
  return kind === 'task' || kind === 'step' || kind === 'phase' || /^\W*task:/i.test(node.title);
}
