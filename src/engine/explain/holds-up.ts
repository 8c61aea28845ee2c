import type { Need, Wait } from '../../model/plan.ts';
import type { Situation } from '../situation.ts';

/** How many tasks may be counted for all items together, so that thousands of items on one chain stay cheap. */
const COUNTED_IN_ALL = 200_000;

/** The items, those that hold up the most tasks first. Each that holds up others than its own says how many. */
export function byWorkHeldUp(situation: Situation, waits: Wait[], items: Need[]): Array<Need & { holds_up?: number }> {
  if (items.length === 0) return items;
  const waiting = new Map<string, string[]>();
  const link = (task: string, on: string[]): void => {
    for (const other of on)
      waiting
        .set(other, waiting.get(other) ?? [])
        .get(other)
        ?.push(task);
  };
  for (const { id, status, dependsOn } of situation.roadmap.tasks) if (status === 'open') link(id, dependsOn);
  for (const { task, reason, on = [] } of waits) if (reason !== 'dependency') link(task, on);

  const stuck = new Set(waits.map(({ task }) => task));
  const weighed = items.map((item) => {
    const held = new Set(item.task !== undefined && stuck.has(item.task) ? [item.task] : []);
    for (const task of held) {
      if (held.size > COUNTED_IN_ALL / items.length) break;
      for (const other of waiting.get(task) ?? []) held.add(other);
    }
    return { item: held.size > 1 ? { ...item, holds_up: held.size - 1 } : item, weight: held.size };
  });
  return weighed.sort((a, b) => b.weight - a.weight).map(({ item }) => item);
}
