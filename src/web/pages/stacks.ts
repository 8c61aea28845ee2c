import { html } from 'hono/html';
import { riskInWords, type StackView } from '../../engine/explain/stacks.ts';
import type { View } from '../../engine/ports.ts';
import { listed } from '../../model/text/text.ts';
import type { Site } from '../site.ts';
import { badge, card, type Html, namedTask } from './parts.ts';

const STACKS_SHOWN = 10;

/** Each stack from its bottom up. Nothing, where there is none. */
export function stacksCard(site: Site, view: View, stacks: StackView[]): Html | undefined {
  if (stacks.length === 0) return undefined;
  const details = new Map(view.plan.tasks.map(({ id, detail }) => [id, detail]));
  const lines = stacks.slice(0, STACKS_SHOWN).flatMap(({ changes }) => [
    html`<li class="group" data-key="risk ${changes[0]?.task}">
      ${changes.flatMap((change) => (change.on.length === 0 && riskInWords(change)) || []).join(' ') || 'What it was built on is gone.'}
    </li>`,
    ...changes.map(
      ({ task, on, to_approve }) =>
        html`<li data-key="${task}">
          <div>
            ${namedTask(site, view, task)}
            <p class="muted">On ${listed(on) || view.world.git.base} · ${details.get(task)}</p>
          </div>
          ${to_approve !== undefined && badge('warn', 'to approve')}
        </li>`,
    ),
  ]);
  const more = stacks.length - STACKS_SHOWN;
  return card(
    'stacks',
    stacks.length > 1 ? 'Stacks' : 'Stack',
    html`<ul class="rows">
      ${lines} ${more > 0 && html`<li class="muted">and ${more} more</li>`}
    </ul>`,
  );
}
