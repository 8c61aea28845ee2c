import { html } from 'hono/html';
import type { View } from '../../engine/ports.ts';
import { openProposals } from '../../engine/proposals/collect.ts';
import type { Proposal } from '../../model/proposal.ts';
import { MINUTE } from '../../model/time.ts';
import type { Site } from '../site.ts';
import { button } from './controls.ts';
import { api, card, type Html, taskLink } from './parts.ts';

/** How long a dismissed follow-up keeps its row, with Undo. */
const UNDO_TIME = 10 * MINUTE;

/** The follow-ups that wait for the owner, in full, since accepting one lets agents act on its words. */
export function proposalsCard(site: Site, { plan, world }: View): Html | false {
  const open = openProposals(plan.ledger);
  const justDismissed = ({ answer, answered_at: at = 0 }: Proposal): boolean =>
    answer === 'dismissed' && world.now - at < UNDO_TIME;
  const lines = (plan.ledger.proposals ?? [])
    .filter((proposal) => open.includes(proposal) || justDismissed(proposal))
    .map((proposal) => {
      const { n, title, detail, task } = proposal;
      const action = (label: string, verb: string): Html =>
        button({ label, about: `follow-up ${n}`, url: api(site, '/proposals'), body: { verb, n } });
      const waits = open.includes(proposal);
      return html`<li data-key="${n}">
        <div>
          <b>${n}</b> ${title} ${detail && html`<pre>${detail}</pre>`}
          <p class="muted">${waits ? 'From' : 'Dismissed. From'} ${taskLink(site, task)}</p>
        </div>
        <div class="buttons">
          ${waits ? [action('Accept', 'accept'), action('Dismiss', 'dismiss')] : action('Undo', 'restore')}
        </div>
      </li>`;
    });
  return (
    lines.length > 0 &&
    card(
      'proposals',
      'Proposed follow-ups',
      html`<ul class="rows" data-steady>
        ${lines}
      </ul>`,
    )
  );
}
