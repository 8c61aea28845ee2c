import type { Context } from 'hono';
import { html } from 'hono/html';
import type { TaskView } from '../../model/plan.ts';
import { plural } from '../../model/text/text.ts';
import { type InSite, refusal } from '../requests.ts';
import type { Site } from '../site.ts';
import { graph } from './graph.ts';
import { page } from './layout.ts';
import { card, empty, type Html, link, rows, stateBadges, STATES, taskLink } from './parts.ts';

const PAGE_SIZE = 100;
const PREREQUISITES_SHOWN = 4;

export async function roadmapPage(c: Context<InSite>): Promise<Response> {
  const { site } = c.var;
  const { q = '', state = '', page: number = '1' } = c.req.query();
  if (state !== '' && !STATES.some((known) => known === state))
    throw refusal(400, `state must be one of: ${STATES.join(', ')}.`);
  if (!/^[1-9]\d*$/.test(number)) throw refusal(400, 'page must be a number from 1 up.');
  const { world, plan } = await site.view();

  const words = q.toLowerCase().split(/\s+/);
  const found = plan.tasks.filter((task) => {
    const text = `${task.id} ${task.title} ${task.detail ?? ''}${task.held ? ' held' : ''}`.toLowerCase();
    return (state === '' || task.state === state) && words.every((word) => text.includes(word));
  });
  // The task of that very id comes first, then what is left: in a long roadmap the early pages would all be done.
  const isNamed = ({ id }: TaskView): boolean => id.toLowerCase() === q.trim().toLowerCase();
  found.sort((a, b) => Number(isNamed(b)) - Number(isNamed(a)) || Number(isOver(a)) - Number(isOver(b)));
  const last = Math.max(1, Math.ceil(found.length / PAGE_SIZE));
  const at = Math.min(Number(number), last);
  const turn = (to: number, label: string): Html =>
    html`<a href="${link(site, '/roadmap', { q, state, page: String(to) })}#tasks">${label}</a>`;
  const pager = html`<nav class="pager" aria-label="Pages of tasks">
    ${at > 1 && turn(at - 1, 'Previous')}<span class="muted">Page ${at} of ${last}</span
    >${at < last && turn(at + 1, 'Next')}
  </nav>`;
  const problems = world.roadmap.problems.slice(0, PAGE_SIZE).map(
    ({ file, line, message }) =>
      html`<li>
        <p><code>${file}:${line}</code> ${message}</p>
      </li>`,
  );
  const nothing = plan.tasks.length === 0 ? `The roadmap on ${world.git.base} has no tasks.` : 'No task matches.';

  return page(
    c,
    { title: 'Roadmap', tab: 'Roadmap' },
    html`<div class="heading">
        <h1>Roadmap</h1>
        <form class="buttons" role="search" data-filter>
          <input type="search" name="q" value="${q}" placeholder="Filter tasks" aria-label="Filter tasks" />
          <select name="state" aria-label="State">
            <option value="">All states</option>
            ${STATES.map((one) => html`<option ${one === state && 'selected'}>${one}</option>`)}
          </select>
        </form>
      </div>
      ${problems.length > 0 && card('problems', 'Problems', rows(problems, ''))} ${graph(site, plan.tasks, found)}
      ${card(
        'tasks',
        found.length === plan.tasks.length
          ? plural(found.length, 'task')
          : `${found.length} of ${plan.tasks.length} tasks`,
        found.length === 0
          ? empty(nothing)
          : html`${table(site, found.slice((at - 1) * PAGE_SIZE, at * PAGE_SIZE))}${last > 1 && pager}`,
      )}`,
  );
}

function isOver({ state }: TaskView): boolean {
  return state === 'done' || state === 'skipped';
}

function table(site: Site, tasks: TaskView[]): Html {
  const lines = tasks.map(({ id, title, state, held, detail, depends_on: after }) => {
    const more = after.length - PREREQUISITES_SHOWN;
    return html`<tr data-key="${id}">
      <td class="main">${taskLink(site, id, title)}</td>
      <td class="aside">${stateBadges({ state, held })}</td>
      <td class="wide">
        ${after.slice(0, PREREQUISITES_SHOWN).map((one) => html`${taskLink(site, one)} `)}${more > 0 && `and ${more} more`}
      </td>
      <td class="muted full">${detail}</td>
    </tr>`;
  });
  return html`<table>
    <thead>
      <tr>
        <th>Task</th>
        <th>State</th>
        <th>After</th>
        <th>Now</th>
      </tr>
    </thead>
    <tbody>
      ${lines}
    </tbody>
  </table>`;
}
