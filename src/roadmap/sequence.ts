import type { ParsedTask } from './parsed-task.ts';

const WIDE = 64;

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
