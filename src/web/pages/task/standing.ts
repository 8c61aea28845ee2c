import { html } from 'hono/html';
import { causesIn, type Reason, why } from '../../../engine/explain/why.ts';
import type { View } from '../../../engine/ports.ts';
import { decisionOn } from '../../../engine/situation.ts';
import { plural } from '../../../model/text/text.ts';
import type { Site } from '../../site.ts';
import { words } from '../action-items.ts';
import { card, type Html, stateBadges, taskLink } from '../parts.ts';

const CAUSES_SHOWN = 12;

/** What `orchestrator why` prints, with every action item of the task, and the forms that answer them. */
export function standingCard(site: Site, view: View, id: string, forms: Html): Html {
  const chain = why(view, id);
  const [own] = chain;
  const { direct, roots, between } = causesIn(view, chain);
  const { notes = [] } = decisionOn(view.plan.ledger, id) ?? {};
  const items = view.plan.actionItems.filter(({ task, message }) => task === id && message !== own?.detail);
  const command = own?.advice === undefined ? own?.command : undefined;
  return card(
    'why',
    'Where it stands',
    html`<ul class="rows">
      <li class="stack" data-key="own" data-steady>
        <div data-key="reason">
          <p>${own?.detail}</p>
          ${own?.audit !== undefined && !own.detail.includes(own.audit) && html`<p class="muted">Audit: ${own.audit}</p>`}
          ${command !== undefined && html`<code class="command">${command}</code>`}
          ${own?.held && own.reason !== 'held' && html`<p class="muted">Held: it will not merge until you release it.</p>`}
        </div>
        ${items.map((item) => html`<div>${words(item)}</div>`)} ${forms}
        ${notes.map((note) => html`<p class="muted" data-key="${note}">Your note: ${note}</p>`)}
      </li>
      ${group(site, 'It waits for', direct)}
      ${group(site, between > 0 ? `At the root, behind ${plural(between, 'other task')}` : 'At the root', roots)}
    </ul>`,
  );
}

function group(site: Site, heading: string, reasons: Reason[]): Html[] {
  if (reasons.length === 0) return [];
  const lines = reasons.slice(0, CAUSES_SHOWN).map(
    (reason) =>
      html`<li data-key="task ${reason.task}">
        <div>
          ${taskLink(site, reason.task, reason.title)}
          <p class="muted">${reason.detail}</p>
        </div>
        <span class="aside">${stateBadges(reason)}</span>
      </li>`,
  );
  const more = reasons.length - lines.length;
  return [
    html`<li class="group">${heading}</li>`,
    ...lines,
    html`${more > 0 && html`<li class="muted">and ${more} more</li>`}`,
  ];
}
