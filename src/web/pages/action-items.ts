import { html } from 'hono/html';
import type { View } from '../../engine/ports.ts';
import type { ActionItem } from '../../model/plan.ts';
import { plural } from '../../model/text.ts';
import { needsApproval, shownChange } from '../shown-change.ts';
import type { Site } from '../site.ts';
import { approvalInPlace } from './approval.ts';
import { answerForm, commandButtons, modeButton } from './controls.ts';
import { badge, card, type Html, link, namedTask } from './parts.ts';

const ITEMS_SHOWN = 20;

/** In the engine's order. `seen` has the commits that this page has shown, by task. */
export async function actionItemsCard(site: Site, view: View, seen: Map<string, string>): Promise<Html> {
  const items = view.plan.actionItems;
  const listed = items.slice(0, ITEMS_SHOWN);
  // While a change that has moved is checked again it needs nothing, but its row must not just vanish.
  const unlisted = view.plan.ledger.changes.filter(({ task, approved }) => {
    const sha = seen.get(task);
    return sha !== undefined && !approved.includes(sha) && !listed.some((item) => item.task === task);
  });
  const lines = (
    await Promise.all([
      ...listed.map((item, index) => {
        const { task, command } = item;
        if (command.endsWith('orchestrator resume'))
          return row(
            command,
            html`${task !== undefined && namedTask(site, view, task)}${words(item)}`,
            modeButton(site, 'running'),
          );
        if (task === undefined) return row(command, words(item));
        const first = listed.findIndex(
          (other) => other.task === task && !other.command.endsWith('orchestrator resume'),
        );
        if (first === index) return taskRow(site, view, task, seen.get(task), item);
        return row(`${task} ${command}`, html`${namedTask(site, view, task)}${words(item)}`);
      }),
      ...unlisted.map(({ task }) => taskRow(site, view, task, seen.get(task))),
    ])
  ).filter((line) => line !== undefined);
  const blocked = link(site, '/roadmap', { state: 'blocked' });
  return card(
    'action-items',
    html`Action items ${items.length > 0 && badge('bad', String(items.length))}`,
    html`<ul class="rows" data-steady>
      ${lines} ${lines.length === 0 && html`<li class="muted" data-key="none">Nothing needs you.</li>`}
      ${items.length > ITEMS_SHOWN && html`<li><a href="${blocked}">and ${items.length - ITEMS_SHOWN} more</a></li>`}
    </ul>`,
  );
}

/** A command is never shown without the words that say what it is for. */
export function words({ message, command, holds_up }: ActionItem): Html {
  const weight = holds_up !== undefined && badge('plain', `holds up ${plural(holds_up, 'other task')}`);
  return html`<p>${message} ${weight}</p>
    <code class="command">${command}</code>`;
}

/** The row that has a task's buttons. */
async function taskRow(
  site: Site,
  view: View,
  task: string,
  seen: string | undefined,
  item?: ActionItem,
): Promise<Html | undefined> {
  const shown =
    seen !== undefined || needsApproval(view, task) ? await shownChange(site.root, view, task, seen) : undefined;
  const approval = shown?.awaitsApproval || shown?.move ? approvalInPlace(site, shown) : undefined;
  if (!item && !approval) return undefined;
  return row(
    task,
    html`${namedTask(site, view, task)}${item && words(item)}${approval?.edits}`,
    html`${answerForm(site, view, task)}${approval?.control}${commandButtons(site, view, task)}`,
  );
}

function row(key: string, content: Html, controls?: Html): Html {
  return html`<li class="stack" data-key="${key}">
    <div>${content}</div>
    ${controls && html`<div class="buttons" data-key="controls" data-steady>${controls}</div>`}
  </li>`;
}
