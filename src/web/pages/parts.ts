import { format } from 'date-fns/format';
import { html } from 'hono/html';
import type { HtmlEscapedString } from 'hono/utils/html';
import type { View } from '../../engine/ports.ts';
import type { TaskState, TaskView } from '../../model/plan.ts';
import { short } from '../../model/text/text.ts';
import type { Site } from '../site.ts';

/** Markup. Whatever else goes into an `html` template is escaped. */
export type Html = HtmlEscapedString | Promise<HtmlEscapedString>;
export type Tone = TaskState | 'good' | 'bad' | 'warn' | 'plain';

export const STATES: TaskState[] = ['done', 'active', 'blocked', 'ready', 'waiting', 'skipped'];

export function link({ name }: Site, path = '', query: Record<string, string | undefined> = {}): string {
  const pairs = Object.entries(query).flatMap(([key, value]): Array<[string, string]> => (value ? [[key, value]] : []));
  return `/w/${name}${path}${pairs.length > 0 ? `?${new URLSearchParams(pairs).toString()}` : ''}`;
}

export function api({ name }: Site, path: string): string {
  return `/api/workspaces/${name}${path}`;
}

export function taskLink(site: Site, id: string, title?: string): Html {
  return html`<a class="task" href="${link(site, '/task', { id })}"><b>${id}</b>${title && ` ${title}`}</a>`;
}

export function badge(tone: Tone, text: string = tone): Html {
  return html`<span class="badge ${tone}">${text}</span>`;
}

/** A task's link with its title, labelled if it is held. */
export function namedTask(site: Site, { plan }: View, id: string): Html {
  const { title, held } = plan.tasks.find((task) => task.id === id) ?? {};
  return html`${taskLink(site, id, title)} ${held && badge('warn', 'held')}`;
}

export function stateBadges({ state, held }: Pick<TaskView, 'state' | 'held'>): Html {
  return html`${badge(state)} ${held && badge('warn', 'held')}`;
}

export function commit(sha: string): Html {
  return html`<code title="${sha}">${short(sha)}</code>`;
}

export function when(at: number): Html {
  const today = new Date(at).toDateString() === new Date().toDateString();
  return html`<time datetime="${new Date(at).toISOString()}">${format(at, today ? 'HH:mm' : 'd MMM HH:mm')}</time>`;
}

export function card(id: string, heading: string | Html, content: Html): Html {
  return html`<section class="card" id="${id}" aria-labelledby="${id}-heading">
    <h2 id="${id}-heading">${heading}</h2>
    ${content}
  </section>`;
}

export function rows(items: Html[], otherwise: string): Html {
  return items.length === 0
    ? empty(otherwise)
    : html`<ul class="rows">
        ${items}
      </ul>`;
}

export function empty(text: string | Html): Html {
  return html`<p class="empty">${text}</p>`;
}

export function countByState(tasks: TaskView[]): Array<[TaskState, number]> {
  return STATES.map((state): [TaskState, number] => [
    state,
    tasks.filter((task) => task.state === state).length,
  ]).filter(([, count]) => count > 0);
}

/** Drawn in SVG, because the content security policy allows no inline style. */
export function progressBar(tasks: TaskView[]): Html {
  let x = 0;
  const parts = countByState(tasks).map(
    ([state, count]) => html`<rect class="${state}" x="${(x += count) - count}" width="${count}" height="1" />`,
  );
  return html`<svg class="progress" viewBox="0 0 ${x || 1} 1" preserveAspectRatio="none" aria-hidden="true">
    ${parts}
  </svg>`;
}

export function tally(tasks: TaskView[]): string {
  return `${tasks.filter(({ state }) => state === 'done').length} of ${tasks.length} tasks done`;
}
