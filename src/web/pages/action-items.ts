import { html } from 'hono/html';
import { inReadingOrder } from '../../engine/explain/stacks.ts';
import type { View } from '../../engine/ports.ts';
import { decisionOn } from '../../engine/situation.ts';
import type { ActionItem } from '../../model/plan.ts';
import { plural } from '../../model/text/text.ts';
import { needsApproval, shownChange } from '../shown-change.ts';
import type { Site } from '../site.ts';
import { resumeButton } from './controls.ts';
import { badge, card, type Html, link, namedTask } from './parts.ts';
import { approvalInPlace } from './task/approval.ts';
import { commandsIn, type PlainVerb, type TaskCommands } from './task/task-commands.ts';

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
  const commands = commandsIn(site, view);
  const withButtons = (task: string, item?: ActionItem): Promise<Html | undefined> =>
    taskRow(site, view, { task, item, seen: seen.get(task), commands: commands(task) });
  const itemRow = async (item: ActionItem): Promise<Html | undefined> => {
    const { task, command, remedy } = item;
    const first = listed.find((other) => other.task === task && other.remedy?.verb !== 'resume');
    if (task !== undefined && item === first) return withButtons(task, item);
    return row(
      `${task} ${command}`,
      html`${task !== undefined && namedTask(site, view, task)}${words(item)}`,
      remedy?.verb === 'resume' ? resumeButton(site, remedy.lifts) : undefined,
    );
  };
  const lines = (await Promise.all([...listed.map(itemRow), ...unlisted.map(({ task }) => withButtons(task))])).filter(
    (line) => line !== undefined,
  );
  const approvals = approvalsRow(site, view);
  const blocked = link(site, '/roadmap', { state: 'blocked' });
  return card(
    'action-items',
    html`Action items ${items.length > 0 && badge('bad', String(items.length))}`,
    html`<ul class="rows" data-steady>
      ${approvals} ${lines}
      ${lines.length === 0 && !approvals && html`<li class="muted" data-key="none">Nothing needs you.</li>`}
      ${items.length > ITEMS_SHOWN && html`<li><a href="${blocked}">and ${items.length - ITEMS_SHOWN} more</a></li>`}
    </ul>`,
  );
}

/** One change is as quickly read from its own row. */
function approvalsRow(site: Site, view: View): Html | undefined {
  const { length } = inReadingOrder(view).filter(({ to_approve }) => to_approve !== undefined);
  if (length < 2) return undefined;
  return html`<li class="notice active" id="approvals">
    <p><b>${length} changes wait for your approval.</b></p>
    <a class="button primary" href="${link(site, '/approvals')}">Read them in order</a>
  </li>`;
}

/** A command is never shown without the words that say what it is for. */
export function words({ message, command, holds_up }: ActionItem): Html {
  const weight = holds_up !== undefined && badge('plain', `holds up ${plural(holds_up, 'other task')}`);
  return html`<p>${message} ${weight}</p>
    <code class="command">${command}</code>`;
}

/** The row that has a task's buttons: those that end its wait, then Hold and Cancel. Its own page has the rest. */
async function taskRow(
  site: Site,
  view: View,
  { task, item, seen, commands }: { task: string; item?: ActionItem; seen?: string; commands: TaskCommands },
): Promise<Html | undefined> {
  const shown =
    seen !== undefined || needsApproval(view, task) ? await shownChange(site.root, view, task, seen) : undefined;
  const approval = shown?.awaitsApproval || shown?.move ? approvalInPlace(site, shown) : undefined;
  if (!item && !approval) return undefined;
  const taken = decisionOn(view.plan.ledger, task)?.taken;
  const byHand: PlainVerb[] = taken ? ['hand-back'] : item?.remedy?.verb === 'take' ? ['take'] : [];
  const buttons = commands.buttons(['release', 'retry', ...byHand, 'hold', 'cancel']);
  const review =
    commands.offers('overrule') &&
    html`<a class="button" href="${link(site, '/task', { id: task })}" data-key="review">Read and overrule</a>`;
  return row(
    task,
    html`${namedTask(site, view, task)}${item && words(item)}${approval?.edits}`,
    html`${commands.answer()}${approval?.control}${review}${buttons}`,
  );
}

function row(key: string, content: Html, controls?: Html): Html {
  return html`<li class="stack" data-key="${key}">
    <div>${content}</div>
    ${controls && html`<div class="buttons" data-key="controls" data-steady>${controls}</div>`}
  </li>`;
}
