import type { Config } from '../../config/config.ts';
import { trainLength } from '../../config/train.ts';
import type { Timing } from '../../model/ledger.ts';
import type { TaskLeft } from './work-left.ts';

/** What one trial takes the future to hold. Times count from its start. */
export interface Trial {
  timingFor(task: TaskLeft): Timing;
  /** When a change that is sound at `now` has the approval that it needs: `now`, if it needs none. */
  approvedAt(task: TaskLeft, now: number): number;
}

/** A task under way, and when its stage ends. `stacked` ends with the merge of its last prerequisite. */
interface Going {
  task: TaskLeft;
  timing: Timing;
  stage: 'implementing' | 'gates' | 'owner' | 'stacked' | 'landing' | 'queue';
  until: number;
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
  // The next to start is last.
  const ready = left
    .filter(({ change, prerequisites }) => change || prerequisites.length === 0)
    .sort((a, b) => b.rank - a.rank);
  const offer = (task: TaskLeft): void => {
    if (!fitsOnStack(task)) return void tooHigh.add(task);
    tooHigh.delete(task);
    insertByRank(ready, task);
  };

  const going: Going[] = [];
  let [now, queueFree, implementing, open] = [0, 0, 0, 0];
  const land = (one: Going): void => {
    const isFree = under(one.task).length === 0;
    [one.stage, one.until] = isFree ? ['landing', now + one.timing[3]] : ['stacked', Infinity];
    if (isFree) open++;
  };
  for (;;) {
    for (let task = ready.at(-1); task; task = ready.at(-1)) {
      if (!task.change && (implementing >= caps.implementers || open >= caps.open)) break;
      const timing = trial.timingFor(task);
      going.push({ task, timing, stage: 'implementing', until: now + timing[0] });
      ready.pop();
      implementing++;
      open++;
    }
    if (going.length === 0) return now;
    const next = going.reduce((first, other) => (other.until < first.until ? other : first));
    now = next.until;
    if (next.stage === 'implementing') {
      implementing--;
      [next.stage, next.until] = ['gates', now + next.timing[1]];
    } else if (next.stage === 'gates') {
      open--;
      [next.stage, next.until] = ['owner', trial.approvedAt(next.task, now)];
      sound.add(next.task);
      for (const task of next.task.dependents)
        if (!task.change && task.prerequisites.every((one) => sound.has(one))) offer(task);
    } else if (next.stage === 'owner') land(next);
    else if (next.stage === 'landing') {
      queueFree = (oneAtATime ? Math.max(queueFree, now) : now) + next.timing[2];
      [next.stage, next.until] = ['queue', queueFree];
    } else {
      going.splice(going.indexOf(next), 1);
      open--;
      merged.add(next.task);
      for (const one of going) if (one.stage === 'stacked') land(one);
      for (const task of tooHigh) offer(task);
    }
  }
}

function insertByRank(ready: TaskLeft[], task: TaskLeft): void {
  let [low, high] = [0, ready.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((ready[middle]?.rank ?? 0) > task.rank) low = middle + 1;
    else high = middle;
  }
  ready.splice(low, 0, task);
}
