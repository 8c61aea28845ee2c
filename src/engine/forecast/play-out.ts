import type { Config } from '../../config/config.ts';
import { trainLength } from '../../config/train.ts';
import type { Timing } from '../../model/ledger.ts';
import type { TaskLeft } from './work-left.ts';

/** What one trial takes the future to hold. Times count from its start. */
export interface Trial {
  timingFor(task: TaskLeft): Timing;
  /** When a change that is sound at `now` has its approval. Nothing, if it needs none. */
  approvedAt(task: TaskLeft, now: number): number | undefined;
}

/** A task under way, and when its stage ends. */
interface Going {
  task: TaskLeft;
  timing: Timing;
  stage: 'implementing' | 'gates' | 'owner' | 'landing' | 'queue';
  until: number;
  /** It then takes up no room under `caps.open` on its way to the merge. */
  approved?: boolean;
}

/** When the last task merges, given the implementers' slots, `caps.open`, stacks, the owner, and a queue or a train. */
export function playOut(left: TaskLeft[], config: Config, trial: Trial): number {
  const { caps, merge } = config;
  const oneAtATime = trainLength(config) === 1;
  const [sound, merged] = [new Set<TaskLeft>(), new Set<TaskLeft>()];
  const under = (task: TaskLeft): TaskLeft[] => task.prerequisites.filter((one) => !merged.has(one));
  const fitsOnStack = (task: TaskLeft): boolean => {
    let layer = under(task);
    for (let depth = 0; depth < merge.stack && layer.length > 0; depth++) layer = [...new Set(layer.flatMap(under))];
    return layer.length === 0;
  };
  /** Those whose prerequisites are all sound, and too many deep. */
  const tooHigh = new Set<TaskLeft>();
  const ready = left
    .filter(({ change, prerequisites }) => change || prerequisites.length === 0)
    .sort((a, b) => b.rank - a.rank);
  const offer = (task: TaskLeft): void => {
    if (!fitsOnStack(task)) return void tooHigh.add(task);
    tooHigh.delete(task);
    insertDescending(ready, task, ({ rank }) => rank);
  };

  const going: Going[] = [];
  const stacked = new Map<TaskLeft, Going>();
  let [now, queueFree, implementing, open] = [0, 0, 0, 0];
  const enter = (
    { task, timing, approved }: Omit<Going, 'stage' | 'until'>,
    stage: Going['stage'],
    until: number,
  ): void => insertDescending(going, { task, timing, approved, stage, until }, (other) => other.until);
  const land = (one: Going | undefined): void => {
    if (!one) return;
    if (under(one.task).length > 0) return void stacked.set(one.task, one);
    stacked.delete(one.task);
    if (!one.approved) open++;
    enter(one, 'landing', now + one.timing[3]);
  };
  for (;;) {
    for (let task = ready.at(-1); task; task = ready.at(-1)) {
      if (!task.change && (implementing >= caps.implementers || open >= caps.open)) break;
      const timing = trial.timingFor(task);
      enter({ task, timing }, 'implementing', now + timing[0]);
      ready.pop();
      implementing++;
      open++;
    }
    const next = going.pop();
    if (!next) return now;
    const { task, timing, stage } = next;
    now = next.until;
    if (stage === 'implementing') {
      implementing--;
      enter(next, 'gates', now + timing[1]);
    } else if (stage === 'gates') {
      open--;
      const approvedAt = trial.approvedAt(task, now);
      enter({ task, timing, approved: approvedAt !== undefined }, 'owner', approvedAt ?? now);
      sound.add(task);
      for (const dependent of task.dependents)
        if (!dependent.change && dependent.prerequisites.every((one) => sound.has(one))) offer(dependent);
    } else if (stage === 'owner') land(next);
    else if (stage === 'landing') {
      queueFree = (oneAtATime ? Math.max(queueFree, now) : now) + timing[2];
      enter(next, 'queue', queueFree);
    } else {
      if (!next.approved) open--;
      merged.add(task);
      for (const dependent of task.dependents) land(stacked.get(dependent));
      for (const waiting of tooHigh) offer(waiting);
    }
  }
}

/** Keeps the entry with the least key last, where it is cheap to take. */
function insertDescending<Entry>(list: Entry[], entry: Entry, keyOf: (entry: Entry) => number): void {
  let [low, high] = [0, list.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (keyOf(list[middle] ?? entry) > keyOf(entry)) low = middle + 1;
    else high = middle;
  }
  list.splice(low, 0, entry);
}
