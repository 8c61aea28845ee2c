import type { Context } from 'hono';
import { html } from 'hono/html';
import { reportedSpend } from '../../../engine/agents/spend.ts';
import { guardedIn } from '../../../engine/explain/reading.ts';
import { stackWith } from '../../../engine/explain/stacks.ts';
import { reviewView } from '../../../engine/explain/task-views.ts';
import type { View } from '../../../engine/ports.ts';
import { type Job, shaSchema } from '../../../model/job.ts';
import type { Change, Finished } from '../../../model/ledger.ts';
import { PLAN_REVIEW } from '../../../model/plan-review.ts';
import type { Event, TaskView } from '../../../model/plan.ts';
import { oneLine } from '../../../model/text/text.ts';
import { readEvents } from '../../../store/events.ts';
import { patchOf } from '../../../git/patches.ts';
import { type InSite, refusal } from '../../requests.ts';
import { moveSince, seenBy, shownChange } from '../../shown-change.ts';
import type { Site } from '../../site.ts';
import { jobsOf } from '../../task-history.ts';
import { changeCard, differenceCard, movedNotice } from './approval.ts';
import { diff } from './diff.ts';
import { artifactList } from './job.ts';
import { page } from '../layout.ts';
import { card, commit, type Html, stateBadges } from '../parts.ts';
import { stacksCard } from '../stacks.ts';
import { standingCard } from './standing.ts';
import { story } from './story.ts';
import { commandsIn, EVERY_BUTTON } from './task-commands.ts';
import { evidenceTable } from './evidence.ts';

export async function taskPage(c: Context<InSite>): Promise<Response> {
  const { site } = c.var;
  const view = await site.view();
  const { world, plan } = view;
  const task = taskNamed(view, c.req.query('id') ?? '');
  const { id } = task;

  const events = eventsOf(view, id, await readEvents(site.root));
  const [jobs, shown] = await Promise.all([
    jobsOf(site.root, world, id, events),
    shownChange(site.root, view, id, seenBy(c).get(id)),
  ]);
  const since = shaSchema.safeParse(c.req.query('since')).data;
  const earlier = shown && since !== undefined && (await moveSince(site.root, view, id, since, shown.sha));
  const change = world.ledger.changes.find((open) => open.task === id);
  const finished = plan.ledger.finished.findLast((line) => line.task === id);
  const head = change ? world.git.branches.get(change.branch)?.head : finished?.head;
  const text = world.roadmap.tasks.find((listed) => listed.id === id)?.text ?? change?.brief;
  const measured = jobs.findLast(({ work }) => work.kind === 'hardware');
  const artifacts = measured && (await artifactList(site, measured.id));
  const decisive = shown?.awaitsApproval === true || shown?.move !== undefined;
  const edits = shown
    ? (decisive || shown.patch?.files.length !== 0) && changeCard(site, shown)
    : await mergedCard(site, view, finished);
  const stack = stackWith(view, id);
  const commands = commandsIn(site, view)(id);

  return page(
    c,
    { title: `${id}: ${task.title}`, tab: 'Roadmap' },
    html`<div id="title">
        <h1><span class="muted">${id}</span> ${task.title} ${stateBadges(task)}</h1>
        <p class="muted">${facts(task, change, finished, jobs)}</p>
      </div>
      <div class="buttons" id="controls" data-steady>${commands.buttons(EVERY_BUTTON)}</div>
      ${shown?.move && [movedNotice(site, id, shown.move), differenceCard('difference', shown.move)]}
      ${standingCard(site, view, id, html`${commands.answer()}${commands.overrule(shown)}${commands.revise()}${commands.note()}${commands.revert()}`)}
      ${stacksCard(site, view, stack ? [stack] : [])} ${earlier && differenceCard('since', earlier)}
      ${decisive && edits}
      <div class="columns" id="history">
        <div>${card('timeline', 'Story', await story(site, jobs, events))}</div>
        <div>
          ${card('evidence', 'Evidence', evidenceTable(site, jobs, head))}
          ${artifacts && card('artifacts', 'Hardware artifacts', artifacts)}
          ${text !== undefined && card('text', 'As written', html`<pre class="body">${text}</pre>`)}
        </div>
      </div>
      ${!decisive && edits}`,
  );
}

/** In any letter case. It may be a finished change that the roadmap does not list, such as a repair of the base. */
function taskNamed({ plan }: View, given: string): TaskView {
  const former = plan.ledger.finished.toReversed().map(({ task: id, title, end }): TaskView => ({
    id,
    title,
    state: end === 'merged' ? 'done' : 'skipped',
    depends_on: [],
  }));
  const review = plan.waits.find(({ task }) => task === PLAN_REVIEW);
  const all = [...plan.tasks, ...former, ...(review || plan.ledger.plan_review ? [reviewView(review)] : [])];
  const task = all.find(({ id }) => id === given) ?? all.find(({ id }) => id.toLowerCase() === given.toLowerCase());
  if (!task) throw refusal(404, `There is no task "${oneLine(given, 80)}". The Roadmap page lists them.`);
  return task;
}

/** Its own, and the merge of each change that took it out again. */
function eventsOf({ plan }: View, id: string, all: Event[]): Event[] {
  const reverts = new Set<string | undefined>(
    plan.ledger.finished.filter((line) => line.reverts === id).map(({ task }) => task),
  );
  return all.flatMap((event) => {
    if (event.task === id) return event;
    if (event.kind !== 'merged' || !reverts.has(event.task)) return [];
    return { ...event, kind: 'reverted', message: `taken out again by ${event.task}, ${event.message}` };
  });
}

function facts(task: TaskView, change: Change | undefined, finished: Finished | undefined, jobs: Job[]): Html[] {
  const runs = jobs.flatMap(({ result }) => result?.runs ?? []);
  const { pr, url } = change ?? finished ?? {};
  return [
    task.file !== undefined && `${task.file}:${task.line}`,
    task.url !== undefined &&
      /^https?:/.test(task.url) &&
      html`<a href="${task.url}" rel="noreferrer">In its tracker</a>`,
    change?.branch,
    pr !== undefined && (url && /^https?:/.test(url) ? html`<a href="${url}" rel="noreferrer">#${pr}</a>` : `#${pr}`),
    reportedSpend(runs),
  ]
    .filter(Boolean)
    .map((fact, index) => html`${index > 0 && ' · '}${fact}`);
}

async function mergedCard(site: Site, view: View, finished: Finished | undefined): Promise<Html | undefined> {
  const sha = finished?.commit;
  if (sha === undefined) return undefined;
  const patch = await patchOf(site.root, `${sha}^..${sha}`, guardedIn(view, { jobs: [] }));
  return card('diff', html`Diff ${commit(sha)}`, diff(patch));
}
