import type { Context } from 'hono';
import { html } from 'hono/html';
import { describeSpend } from '../../engine/agents/spend.ts';
import { why } from '../../engine/explain/why.ts';
import type { View } from '../../engine/ports.ts';
import { decisionOn } from '../../engine/situation.ts';
import type { TaskView } from '../../model/plan.ts';
import { oneLine, short } from '../../model/text.ts';
import { readEvents } from '../../store/events.ts';
import { type InSite, refusal } from '../requests.ts';
import type { Site } from '../site.ts';
import { patchOf, jobsOf } from '../task-history.ts';
import { commandButtons } from './controls.ts';
import { diff } from './diff.ts';
import { artifactList } from './job.ts';
import { page } from './layout.ts';
import { badge, card, commit, type Html, rows, taskLink } from './parts.ts';
import { evidenceTable, timeline } from './timeline.ts';

const CAUSES_SHOWN = 12;

export async function taskPage(c: Context<InSite>): Promise<Response> {
  const { site } = c.var;
  const id = c.req.query('id') ?? '';
  const view = await site.view();
  const { world, plan } = view;
  const task = plan.tasks.find((one) => one.id === id) ?? formerTask(view, id);
  if (!task) throw refusal(404, `There is no task "${oneLine(id, 80)}". The Roadmap page lists them.`);

  const events = (await readEvents(site.root)).filter((event) => event.task === id);
  const [jobs, changed] = await Promise.all([jobsOf(site.root, world, id, events), patchOf(site.root, world, id)]);
  const change = world.ledger.changes.find((open) => open.task === id);
  const finished = plan.ledger.finished.findLast((line) => line.task === id);
  const head = change ? world.git.branches.get(change.branch)?.head : finished?.head;
  const text = world.roadmap.tasks.find((listed) => listed.id === id)?.text ?? change?.brief;
  const measured = jobs.findLast(({ work }) => work.kind === 'hardware');
  const artifacts = measured && (await artifactList(site, measured.id));
  const runs = jobs.flatMap(({ result }) => result?.runs ?? []);
  const { pr, url } = change ?? finished ?? {};
  const facts = [
    task.file !== undefined && `${task.file}:${task.line}`,
    change?.branch,
    pr !== undefined && (url && /^https?:/.test(url) ? html`<a href="${url}" rel="noreferrer">#${pr}</a>` : `#${pr}`),
    runs.some(({ usd, tokens }) => (usd ?? tokens) !== undefined) && describeSpend(runs),
  ].filter(Boolean);

  return page(
    c,
    { title: `${id}: ${task.title}`, tab: 'Roadmap' },
    html`<div class="heading">
        <div>
          <h1><span class="muted">${id}</span> ${task.title} ${badge(task.state)}</h1>
          <p class="muted">${facts.map((fact, index) => html`${index > 0 && ' · '}${fact}`)}</p>
        </div>
        <div class="buttons">${commandButtons(site, view, id)}</div>
      </div>
      ${card('why', 'Where it stands', reasons(site, view, id))}
      <div class="columns even" id="history">
        <div>${card('timeline', 'Timeline', timeline(site, jobs, events))}</div>
        <div>
          ${card('evidence', 'Evidence', evidenceTable(site, jobs, head))}
          ${artifacts && card('artifacts', 'Hardware artifacts', artifacts)}
          ${text !== undefined && card('text', 'As written', html`<pre class="body">${text}</pre>`)}
        </div>
      </div>
      ${changed && card('diff', html`Diff ${commit(changed.sha)}`, diff(changed.patch, change ? `git diff ${short(world.git.tip)}...${short(changed.sha)}` : `git show ${short(changed.sha)}`))}`,
  );
}

/** A finished change that the roadmap does not list, such as a repair of the base. */
function formerTask({ plan }: View, id: string): TaskView | undefined {
  const line = plan.ledger.finished.findLast(({ task }) => task === id);
  return line && { id, title: line.title, state: line.end === 'merged' ? 'done' : 'skipped', depends_on: [] };
}

/** The chain that `orchestrator why` prints. */
function reasons(site: Site, view: View, id: string): Html {
  const [own, ...causes] = why(view, id);
  const { held, notes = [] } = decisionOn(view.plan.ledger, id) ?? {};
  const first = html`<li>
    <div>
      <p>${own?.detail}</p>
      ${held && own?.reason !== 'held' && html`<p class="muted">Held: it will not merge until you retry it.</p>`}
      ${notes.map((note) => html`<p class="muted">Your note: ${note}</p>`)}
      ${own?.command !== undefined && html`<code class="command">${own.command}</code>`}
    </div>
  </li>`;
  const lines = causes.slice(0, CAUSES_SHOWN).map(
    ({ task, title, state, detail }) =>
      html`<li>
        <div>
          ${taskLink(site, task, title)}
          <p class="muted">${detail}</p>
        </div>
        ${badge(state)}
      </li>`,
  );
  if (causes.length > lines.length) lines.push(html`<li class="muted">and ${causes.length - lines.length} more</li>`);
  return rows([first, ...lines], '');
}
