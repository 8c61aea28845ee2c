import { readFile } from 'node:fs/promises';
import { basename } from 'node:path';
import type { Context } from 'hono';
import { html, raw } from 'hono/html';
import MarkdownIt from 'markdown-it';
import { listIfPresent } from '../../os/files.ts';
import { standupFolder, standupPath } from '../../report/standup/standup.ts';
import { loadConfig } from '../../store/config/config-file.ts';
import { type InSite, refusal } from '../requests.ts';
import type { Site } from '../site.ts';
import { page } from './layout.ts';
import { empty, link } from './parts.ts';

const markdown = new MarkdownIt({ html: false }).disable(['image', 'link', 'autolink']);

export async function standupsPage(c: Context<InSite>): Promise<Response> {
  const { site } = c.var;
  const folder = standupFolder(site.root, await loadConfig(site.root));
  const days = await daysIn(folder);
  const day = c.req.query('day') ?? days[0];
  const frame = { title: 'Standups', tab: 'Standups' } as const;
  if (day === undefined)
    return page(
      c,
      frame,
      html`<h1>Standups</h1>
        <div class="card">${empty('There is no standup yet. Each tick writes the day’s.')}</div>`,
    );
  if (!days.includes(day)) throw refusal(404, 'There is no standup for that day.');

  const links = days.map(
    (one) =>
      html`<a href="${link(site, '/standups', { day: one })}" aria-current="${one === day ? 'date' : 'false'}"
        >${one}</a
      >`,
  );
  return page(
    c,
    frame,
    html`<div class="standups">
      <nav aria-label="Days">${links}</nav>
      <article class="card prose">
        ${raw(await render(site, await readFile(await standupPath(folder, day), 'utf8')))}
      </article>
    </div>`,
  );
}

/** Makes links of task ids. One that could be a plain word or a number is an id only where the standup has it in bold. */
async function render(site: Site, text: string): Promise<string> {
  const { plan } = await site.view();
  const ids = new Set([...plan.tasks.map(({ id }) => id), ...plan.ledger.finished.map(({ task }) => task)]);
  const { escapeHtml } = markdown.utils;
  const linked = (id: string): string => `<a href="${escapeHtml(link(site, '/task', { id }))}">${escapeHtml(id)}</a>`;
  markdown.renderer.rules.text = (tokens, index) => {
    const content = tokens[index]?.content ?? '';
    if (tokens[index - 1]?.type === 'strong_open' && ids.has(content)) return linked(content);
    return content
      .split(/(\.?(?:[\s,;:()]+|$))/)
      .map((word) => (ids.has(word) && /\d/.test(word) && /\p{L}/u.test(word) ? linked(word) : escapeHtml(word)))
      .join('');
  };
  return markdown.render(text);
}

/** Newest first. The folder may also hold the owner's own daily notes, which are no standups. */
async function daysIn(folder: string): Promise<string[]> {
  const names = await listIfPresent(folder);
  const days: string[] = [];
  for (const day of new Set(names.flatMap((name) => /^(\d{4}-\d\d-\d\d)(-standup)?\.md$/.exec(name)?.[1] ?? []))) {
    if (names.includes(basename(await standupPath(folder, day)))) days.push(day);
  }
  return days.toSorted().toReversed();
}
