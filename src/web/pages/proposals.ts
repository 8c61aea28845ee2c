import { html } from 'hono/html';
import type { View } from '../../engine/ports.ts';
import { openProposals } from '../../engine/proposals/collect.ts';
import type { Site } from '../site.ts';
import { button } from './controls.ts';
import { api, card, type Html, rows, taskLink } from './parts.ts';

/** The follow-ups that wait for the owner, in full, since accepting one lets agents act on its words. */
export function proposalsCard(site: Site, { plan }: View): Html | false {
  const url = api(site, '/proposals');
  const lines = openProposals(plan.ledger).map(
    ({ n, title, detail, task }) =>
      html`<li data-key="${n}">
        <div>
          <b>${n}</b> ${title} ${detail && html`<pre>${detail}</pre>`}
          <p class="muted">From ${taskLink(site, task)}</p>
        </div>
        <div class="buttons">
          ${button({ label: 'Accept', about: `follow-up ${n}`, url, body: { verb: 'accept', n } })}
          ${button({ label: 'Dismiss', about: `follow-up ${n}`, url, body: { verb: 'dismiss', n } })}
        </div>
      </li>`,
  );
  return lines.length > 0 && card('proposals', 'Proposed follow-ups', rows(lines, ''));
}
