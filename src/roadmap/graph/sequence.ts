import type { Sequence } from '../../config/sources.ts';
import { append } from '../names.ts';
import type { ParsedTask } from '../parsed-task.ts';

const WIDE = 64;

/** Gives the tasks this order, in place of any that their format implied. A task outside the phases is free. */
export function putInSequence(tasks: readonly ParsedTask[], sequence: Sequence): void {
  for (const parsed of tasks) parsed.follows = [];
  const phases = new Map<number, ParsedTask[]>();
  for (const parsed of tasks) if (parsed.phase !== undefined) append(phases, parsed.phase, parsed);
  if (sequence === 'phases') chain([...phases].sort(([a], [b]) => a - b).map(([, members]) => members));
  if (sequence === 'tasks') chain(runsOf(tasks, (a, b) => Boolean(a.parallel && b.parallel) && a.phase === b.phase));
}

/** Whether one task is sure to wait for another, by the sequence or directly. */
export function isOrderedBy(sequence: Sequence): (earlier: ParsedTask, later: ParsedTask) => boolean {
  return (earlier, later) =>
    (sequence === 'tasks' && earlier.line < later.line) ||
    (sequence === 'phases' && (earlier.phase ?? Infinity) < (later.phase ?? -Infinity)) ||
    later.needs.includes(earlier.id) ||
    later.follows.includes(earlier);
}

/** Makes each stage wait for the one before. The tasks within a stage may run together. */
export function chain(stages: readonly ParsedTask[][]): void {
  let previous: ParsedTask[] = [];
  // A task marked done does not vouch for an open one before it.
  let unfinished: ParsedTask[] = [];
  for (const members of stages) {
    const stage = members.filter((parsed) => parsed.status !== 'skipped');
    const open = stage.filter((parsed) => parsed.status === 'open');
    for (const parsed of stage) if (parsed.status === 'done' && previous.length <= WIDE) parsed.follows = previous;
    if (open.length > 0) {
      const before = [...new Set([...unfinished, ...previous])];
      // Between two wide stages one task stands in the middle, so that the edges grow linearly.
      const gate = before.length > WIDE && open.length > WIDE ? open.slice(0, 1) : undefined;
      for (const parsed of open) parsed.follows = gate && parsed !== gate[0] ? gate : before;
      unfinished = open;
    }
    if (stage.length > 0) previous = stage;
  }
}

/** Splits a list wherever two neighbours do not belong together. */
export function runsOf<T>(items: readonly T[], together: (a: T, b: T) => boolean): T[][] {
  const runs: T[][] = [];
  for (const item of items) {
    const run = runs.at(-1);
    const last = run?.at(-1);
    if (run && last !== undefined && together(last, item)) run.push(item);
    else runs.push([item]);
  }
  return runs;
}
