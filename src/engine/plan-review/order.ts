import type { Task } from '../../model/task.ts';
import type { Situation } from '../situation.ts';
import { wishesOf } from './standing.ts';

type Graph = Map<string, string[]>;

/** The roadmap with the prerequisites that the review has added, and without those that only a wish's place gave. */
export function orderedByReview(
  situation: Pick<Situation, 'roadmap' | 'tasks' | 'ledger'>,
): Pick<Situation, 'roadmap' | 'tasks'> {
  const { roadmap, tasks, ledger } = situation;
  const orders = ledger.plan_review?.orders.filter((order) => !order.settled) ?? [];
  const wishes = wishesOf(situation);
  if (orders.length === 0 && wishes.size === 0) return { roadmap, tasks };

  // Cycles are looked for each time, since the roadmap may be edited, and with the wishes in, since one may be released.
  const graph: Graph = new Map(
    roadmap.tasks.map(({ id, status, dependsOn }) => [id, status === 'open' ? dependsOn : []]),
  );
  const added: Graph = new Map();
  for (const { task, wording, on } of orders) {
    if (tasks.get(task)?.fingerprint !== wording || !tasks.has(on) || reaches(graph, on, task)) continue;
    for (const edges of [graph, added]) edges.set(task, [...(edges.get(task) ?? []), on]);
  }
  const ordered = roadmap.tasks.map((task) => {
    if (task.status !== 'open' || wishes.has(task.id)) return task;
    return { ...task, dependsOn: [...new Set([...pastWishes(task, wishes, tasks), ...(added.get(task.id) ?? [])])] };
  });
  return { roadmap: { ...roadmap, tasks: ordered }, tasks: new Map(ordered.map((task) => [task.id, task])) };
}

/** Its prerequisites, where a wish that it only follows gives way to the work that comes before that wish. */
function pastWishes({ dependsOn, stated }: Task, wishes: Set<string>, tasks: Situation['tasks']): string[] {
  const givesWay = (id: string): boolean => wishes.has(id) && stated?.includes(id) === false;
  const before = new Set(dependsOn);
  for (const id of before) if (givesWay(id)) for (const earlier of tasks.get(id)?.dependsOn ?? []) before.add(earlier);
  return [...before].filter((id) => !givesWay(id));
}

function reaches(graph: Graph, from: string, to: string): boolean {
  const found = new Set([from]);
  for (const id of found) for (const next of graph.get(id) ?? []) found.add(next);
  return found.has(to);
}
