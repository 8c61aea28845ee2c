import type { Context } from 'hono';
import { html } from 'hono/html';
import { reviewOf } from '../../engine/explain/reading.ts';
import { inReadingOrder, riskInWords, type StackedChange } from '../../engine/explain/stacks.ts';
import { auditInWords } from '../../engine/gates/audit.ts';
import type { View } from '../../engine/ports.ts';
import type { Change } from '../../model/ledger.ts';
import { listed, plural, printable } from '../../model/text/text.ts';
import type { InSite } from '../requests.ts';
import { seenBy, shownChange } from '../shown-change.ts';
import type { Site } from '../site.ts';
import { page } from './layout.ts';
import { badge, card, commit, type Html, link, rows, taskLink } from './parts.ts';
import { changeCard, differenceCard, movedNotice } from './task/approval.ts';
import { commandsIn } from './task/task-commands.ts';

/** One change that waits for an approval, with all that is needed to decide. Each decision leads on to the next. */
export async function approvalsPage(c: Context<InSite>): Promise<Response> {
  const { site } = c.var;
  const view = await site.view();
  const { world, plan } = view;
  const id = c.req.query('id');
  // The change in sight keeps its place, even if it stops waiting while it is read.
  const steps = inReadingOrder(view).filter(({ task, to_approve }) => to_approve !== undefined || task === id);
  // The address names the change, so that an update of the page never puts another in its place.
  if (id === undefined && steps[0] && c.req.query('done') === undefined) return c.redirect(stepLink(site, steps[0]));
  const at = steps.findIndex(({ task }) => task === id);
  const [step, following] = [steps[at], steps[at + 1]];
  const change = plan.ledger.changes.find(({ task }) => task === id);
  const shown = step && (await shownChange(site.root, view, step.task, seenBy(c).get(step.task)));
  if (!step || !change || !shown) return page(c, { title: 'Approvals' }, stillWaiting(site, view, steps));

  const { task, on } = step;
  const next = following ? stepLink(site, following) : link(site, '/approvals', { done: '1' });
  const detail = plan.tasks.find((one) => one.id === task)?.detail;
  const text = world.roadmap.tasks.find((one) => one.id === task)?.text ?? change.brief;
  const commands = commandsIn(site, view)(task);
  const others = html`${commands.revise(next)}<a class="button" href="${next}">Skip</a>`;
  return page(
    c,
    { title: `Approve ${task}` },
    html`<div id="title">
        <p class="muted">
          ${following ? `${plural(steps.length - at - 1, 'more change')} to read after this one` : 'The last change to read'}
        </p>
        <h1><span class="muted">${task}</span> ${change.title}</h1>
        <p class="muted">
          ${on.length > 0 && `Stacked on ${listed(on)}, whose work is not shown here.`} ${riskInWords(step)}
          <a href="${link(site, '/task', { id: task })}">Its whole story</a>
        </p>
      </div>
      <nav class="buttons" id="steps" aria-label="Waiting changes">
        ${steps.map(
          (one) =>
            html`<a
              class="button"
              href="${stepLink(site, one)}"
              aria-current="${one === step ? 'step' : 'false'}"
              data-key="${one.task}"
              >${one.task}</a
            >`,
        )}
      </nav>
      ${shown.move && [movedNotice(site, task, shown.move), differenceCard('difference', shown.move)]}
      <div class="columns" id="about">
        <div>${reviewCard(change, shown.sha, detail)}</div>
        <div>${text !== undefined && card('text', 'As written', html`<pre class="body">${text}</pre>`)}</div>
      </div>
      ${changeCard(site, shown, { next, others })}`,
  );
}

function reviewCard(change: Change, sha: string, detail: string | undefined): Html {
  const [review, audit] = [reviewOf(change, sha), auditInWords(change, sha)];
  const verdict = review
    ? html`<p>
          ${badge(review.signed_off ? 'good' : 'bad', review.signed_off ? 'sign-off' : 'block')} ${review.verdict}
          ${!review.current && html`<b>at an earlier commit, ${commit(review.sha)}</b>`}
        </p>
        ${review.findings && html`<div class="prose-text"><pre>${printable(review.findings)}</pre></div>`}`
    : html`<p>It has not been reviewed.</p>`;
  return card(
    'review',
    'Review',
    html`<div class="body">
      ${verdict} ${audit !== undefined && html`<p class="muted">Audit: ${audit}</p>`}
      <p class="muted">${detail}</p>
    </div>`,
  );
}

function stillWaiting(site: Site, { plan }: View, steps: StackedChange[]): Html {
  const lines = steps.map((step) => {
    const title = plan.tasks.find(({ id }) => id === step.task)?.title;
    return html`<li data-key="${step.task}">
      <div>${taskLink(site, step.task, title)}</div>
      <a class="button" href="${stepLink(site, step)}" aria-label="Read ${step.task}">Read</a>
    </li>`;
  });
  return html`<div class="heading">
      <h1>Approvals</h1>
      <a class="button" href="${link(site)}">Back to the overview</a>
    </div>
    ${card('left', 'Still waiting', rows(lines, 'Nothing waits for your approval.'))}`;
}

function stepLink(site: Site, { task }: StackedChange): string {
  return link(site, '/approvals', { id: task });
}
