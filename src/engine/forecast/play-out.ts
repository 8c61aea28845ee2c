import type { Config } from '../../config/config.ts';
import { trainLength } from '../../config/train.ts';
import type { Timing } from '../../model/ledger.ts';
import type { TaskLeft } from './work-left.ts';

/** A task under way, and when its stage ends. */
interface Going {
  task: TaskLeft;
  timing: Timing;
  stage: 'implementing' | 'gates' | 'queue';
  until: number;
}

/** When the last task merges, given the implementers' slots, `caps.open`, and a queue or a train. */
export function playOut(left: TaskLeft[], config: Config, timingFor: (task: TaskLeft) => Timing): number {
  const { caps } = config;
  const oneAtATime = trainLength(config) === 1;
  const unmet = new Map(left.map((task) => [task, task.prerequisites]));
  // The next to start is last.
  const ready = left.filter(({ prerequisites }) => prerequisites === 0).sort((a, b) => b.rank - a.rank);
  const going: Going[] = [];
  let [now, queueFree, implementing] = [0, 0, 0];
  for (;;) {
    for (let task = ready.at(-1); task; task = ready.at(-1)) {
      if (!task.change && (implementing >= caps.implementers || going.length >= caps.open)) break;
      const timing = timingFor(task);
      going.push({ task, timing, stage: 'implementing', until: now + timing[0] });
      ready.pop();
      implementing++;
    }
    if (going.length === 0) return now;
    const next = going.reduce((first, other) => (other.until < first.until ? other : first));
    now = next.until;
    if (next.stage === 'implementing') {
      implementing--;
      [next.stage, next.until] = ['gates', now + next.timing[1]];
    } else if (next.stage === 'gates') {
      queueFree = (oneAtATime ? Math.max(queueFree, now) : now) + next.timing[2];
      [next.stage, next.until] = ['queue', queueFree];
    } else {
      going.splice(going.indexOf(next), 1);
      for (const dependent of next.task.dependents) {
        unmet.set(dependent, (unmet.get(dependent) ?? 0) - 1);
        if (unmet.get(dependent) === 0) insertByRank(ready, dependent);
      }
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
