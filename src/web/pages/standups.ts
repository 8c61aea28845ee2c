import { readFile } from 'node:fs/promises';
import { basename } from 'node:path';
import type { Context } from 'hono';
import { html, raw } from 'hono/html';
import MarkdownIt from 'markdown-it';
import { listIfPresent } from '../../os/files.ts';
import { standupFolder, standupPath } from '../../report/standup.ts';
import { loadConfig } from '../../store/config/config-file.ts';
import { type InSite, refusal } from '../requests.ts';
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
        ${raw(markdown.render(await readFile(await standupPath(folder, day), 'utf8')))}
      </article>
    </div>`,
  );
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
