import { type EdgeLabel, Graph, type GraphLabel, layout, type NodeLabel, type Point } from '@dagrejs/dagre';
import { html } from 'hono/html';
import { stateInWords } from '../../engine/explain/task-views.ts';
import type { TaskState, TaskView } from '../../model/plan.ts';
import { oneLine } from '../../model/text/text.ts';
import type { Site } from '../site.ts';
import { card, type Html, link } from './parts.ts';

const NODE = { width: 196, height: 50 };
/** More cannot be read, and the time to lay them out grows fast. */
const MOST_NODES = 60;
const MOST_EDGES = 150;
const URGENCY: TaskState[] = ['blocked', 'active', 'ready', 'waiting', 'done', 'skipped'];

type Drawing = Graph<GraphLabel, NodeLabel, EdgeLabel>;

/** An open page asks again and again, and a tangled graph takes a second to lay out. */
let last: { shape: string; drawn: Drawing } | undefined;

/** The tasks in `found` that have or are a prerequisite, with their neighbours. Those under way come first. */
export function graph(site: Site, all: TaskView[], found: TaskView[]): Html | undefined {
  const { nodes, cut } = choose(all, found);
  if (nodes.length === 0) return undefined;
  const drawn = arrange(nodes);
  const { width = 0, height = 0 } = drawn.graph();
  const edges = drawn
    .edges()
    .map(
      (edge) =>
        html`<path class="edge" d="${curve(drawn.node(edge.v), drawn.node(edge.w), drawn.edge(edge).points ?? [])}" />`,
    );
  const boxes = nodes.map(({ id, title, state, held }, index) => {
    const { x = 0, y = 0 } = drawn.node(String(index));
    return html`<a
      class="node ${state}"
      href="${link(site, '/task', { id })}"
      aria-label="${id}, ${stateInWords({ state, held })}: ${title}"
    >
      <g transform="translate(${x - NODE.width / 2} ${y - NODE.height / 2})">
        <title>${id}: ${title}</title>
        <rect width="${NODE.width}" height="${NODE.height}" rx="8" />
        <text class="id" x="12" y="20">${oneLine(id, 15)}</text>
        <text class="state" x="${NODE.width - 12}" y="20">${held ? 'held' : state}</text>
        <text x="12" y="38">${oneLine(title, 27)}</text>
      </g>
    </a>`;
  });
  return card(
    'graph',
    html`Dependencies ${cut && html`<span class="muted">the ${nodes.length} most pressing; filter to see others</span>`}`,
    html`<div class="graph">
      <svg width="${width}" height="${height}">
        <marker id="arrow" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="5" markerHeight="5" orient="auto">
          <path d="M0 0 8 4 0 8z" />
        </marker>
        ${edges}${boxes}
      </svg>
    </div>`,
  );
}

function choose(all: TaskView[], found: TaskView[]): { nodes: TaskView[]; cut: boolean } {
  const neighbours = new Map(all.map(({ id }): [string, string[]] => [id, []]));
  for (const { id, depends_on: after } of all) {
    for (const other of after.filter((one) => neighbours.has(one))) {
      neighbours.get(id)?.push(other);
      neighbours.get(other)?.push(id);
    }
  }
  const wanted = new Set(
    found
      .toSorted((a, b) => URGENCY.indexOf(a.state) - URGENCY.indexOf(b.state))
      .flatMap(({ id }) => (neighbours.get(id)?.length ? [id, ...(neighbours.get(id) ?? [])] : [])),
  );
  const kept = new Set([...wanted].slice(0, MOST_NODES));
  return { nodes: all.filter(({ id }) => kept.has(id)), cut: wanted.size > kept.size };
}

/** Nodes are named by position: a task's id may be any text, and the library keeps names as keys of plain objects. */
function arrange(nodes: TaskView[]): Drawing {
  const places = new Map(nodes.map(({ id }, index) => [id, index]));
  const edges = nodes
    .flatMap(({ depends_on: after }, to) => after.flatMap((id) => places.get(id) ?? []).map((from) => ({ from, to })))
    .filter(({ from, to }) => from !== to)
    .slice(0, MOST_EDGES);
  const shape = JSON.stringify([nodes.length, edges]);
  if (last?.shape === shape) return last.drawn;

  const drawn: Drawing = new Graph();
  drawn.setGraph({ rankdir: 'LR', nodesep: 14, ranksep: 72, edgesep: 10, marginx: 16, marginy: 16 });
  for (const index of nodes.keys()) drawn.setNode(String(index), { ...NODE });
  for (const { from, to } of edges) drawn.setEdge(String(from), String(to), {});
  layout(drawn);
  last = { shape, drawn };
  return drawn;
}

/** From the right of one box to the left of the next, level through each column on the way, so that it crosses no box. */
function curve(from: NodeLabel, to: NodeLabel, route: Point[]): string {
  const half = NODE.width / 2;
  const [start, end] = [from, to].map(({ x = 0, y = 0 }) => ({ x, y })) as [Point, Point];
  // The library's route has a point in each gap and in each column, between its two ends.
  const stops = [...route.slice(1, -1).filter((_, index) => index % 2 === 1), end];
  const parts = stops.map((stop, index) => {
    const [a, b] = [stops[index - 1] ?? start, stop];
    const middle = (a.x + b.x) / 2;
    return `H${a.x + half}C${middle} ${a.y} ${middle} ${b.y} ${b.x - half - 6} ${b.y}`;
  });
  return `M${start.x + half} ${start.y}${parts.join('')}h5`;
}
