/** The groups of nodes that wait on each other. Tarjan's algorithm, without recursion: a chain may be 50,000 long. */
export function cyclesOf<T>(nodes: readonly T[], next: (node: T) => readonly T[]): T[][] {
  const cycles: T[][] = [];
  const order = new Map<T, number>();
  const settled = new Set<T>();
  const pending: T[] = [];

  function enter(node: T): Visit<T> {
    const index = order.size;
    order.set(node, index);
    return { node, index, low: index, edges: next(node), edge: 0, depth: pending.push(node) - 1 };
  }

  for (const root of nodes) {
    const path = order.has(root) ? [] : [enter(root)];
    for (let visit = path.at(-1); visit; visit = path.at(-1)) {
      const target = visit.edges[visit.edge++];
      if (target !== undefined) {
        const seen = order.get(target);
        if (seen === undefined) path.push(enter(target));
        else if (!settled.has(target)) visit.low = Math.min(visit.low, seen);
        continue;
      }
      path.pop();
      const caller = path.at(-1);
      if (caller) caller.low = Math.min(caller.low, visit.low);
      if (visit.low < visit.index) continue;
      const group = pending.splice(visit.depth);
      for (const member of group) settled.add(member);
      if (group.length > 1 || visit.edges.includes(visit.node)) cycles.push(group);
    }
  }
  return cycles;
}

interface Visit<T> {
  node: T;
  index: number;
  low: number;
  edges: readonly T[];
  edge: number;
  depth: number;
}
