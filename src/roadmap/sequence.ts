import type { Draft } from './parsed-task.ts';

const WIDE = 64;

/** Makes each stage wait for the one before. The tasks within a stage may run together. */
export function chain(stages: readonly Draft[][]): void {
  let previous: Draft[] = [];
  // A ticked task does not vouch for an open one before it.
  let unfinished: Draft[] = [];
  for (const members of stages) {
    const stage = members.filter((draft) => draft.status !== 'skipped');
    const open = stage.filter((draft) => draft.status === 'open');
    for (const draft of stage) if (draft.status === 'done' && previous.length <= WIDE) draft.follows = previous;
    if (open.length > 0) {
      const before = [...new Set([...unfinished, ...previous])];
      // Between two wide stages one task stands in the middle, so that the edges grow linearly.
      const gate = before.length > WIDE && open.length > WIDE ? open.slice(0, 1) : undefined;
      for (const draft of open) draft.follows = gate && draft !== gate[0] ? gate : before;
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
