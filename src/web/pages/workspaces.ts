import type { Context } from 'hono';
import { html } from 'hono/html';
import { messageOf } from '../../model/errors.ts';
import { plural } from '../../model/text/text.ts';
import type { InSite } from '../requests.ts';
import type { Site } from '../site.ts';
import { page } from './layout.ts';
import { overviewPage } from './overview.ts';
import { badge, card, type Html, link, progressBar, tally } from './parts.ts';

/** The list of workspaces, or the overview of the only one. */
export async function homePage(c: Context<InSite>): Promise<Response> {
  const { sites } = c.var;
  if (sites[0] && sites.length === 1) {
    c.set('site', sites[0]);
    return overviewPage(c);
  }
  const cards = sites.map(async (site) =>
    card(`site-${site.name}`, html`<a href="${link(site)}">${site.name}</a>`, await summary(site)),
  );
  return page(
    c,
    { title: 'Workspaces' },
    html`<h1>Workspaces</h1>
      <div class="tiles">${await Promise.all(cards)}</div>`,
  );
}

function summary(site: Site): Promise<Html> {
  return site.view().then(
    ({ plan: { tasks, actionItems } }) =>
      html`<div class="body">
        <p class="spread">
          ${tally(tasks)} ${actionItems.length > 0 && badge('bad', plural(actionItems.length, 'action item'))}
        </p>
        ${progressBar(tasks)}
      </div>`,
    (error: unknown) => html`<pre class="notice bad">${messageOf(error)}</pre>`,
  );
}
