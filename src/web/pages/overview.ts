import type { Context } from 'hono';
import { html } from 'hono/html';
import { spendOn } from '../../engine/agents/spend.ts';
import { runningJobs } from '../../engine/dispatch/jobs.ts';
import { describeJob } from '../../engine/explain/job-words.ts';
import { stackViews } from '../../engine/explain/stacks.ts';
import type { View } from '../../engine/ports.ts';
import { formatDuration } from '../../model/time.ts';
import { forecastLines } from '../../report/forecast-words.ts';
import { readLastTick } from '../../report/last-tick.ts';
import { dayOf } from '../../report/standup/data.ts';
import type { InSite } from '../requests.ts';
import { seenBy } from '../shown-change.ts';
import type { Site } from '../site.ts';
import { actionItemsCard } from './action-items.ts';
import { modeButtons } from './controls.ts';
import { page } from './layout.ts';
import {
  badge,
  card,
  commit,
  countByState,
  type Html,
  link,
  namedTask,
  progressBar,
  rows,
  tally,
  taskLink,
  when,
} from './parts.ts';
import { proposalsCard } from './proposals.ts';
import { resultCard } from './result.ts';
import { stacksCard } from './stacks.ts';

const MERGES_SHOWN = 5;
const BASE_TONES = { green: 'good', red: 'bad', checking: 'active', unknown: 'plain' } as const;

/** Many requests share one look, and a long roadmap takes a while to play through. */
const forecasts = new WeakMap<View, ReturnType<typeof forecastLines>>();

export async function overviewPage(c: Context<InSite>): Promise<Response> {
  const { site } = c.var;
  const view = await site.view();
  const { tasks, ledger } = view.plan;
  const last = await readLastTick(site.root);
  const legend = countByState(tasks).map(
    ([state, count]) => html`<a class="key ${state}" href="${link(site, '/roadmap', { state })}">${count} ${state}</a>`,
  );
  return page(
    c,
    { title: 'Overview', tab: 'Overview' },
    html`<div class="heading">
        <div>
          <h1>${tally(tasks)} ${ledger.mode !== 'running' && badge('warn', ledger.mode)}</h1>
          <p class="muted">
            ${last ? html`Last tick at ${when(last.at)}` : html`No tick has run yet. Start with <code>orchestrator run</code>.`}
          </p>
        </div>
        <div class="buttons">${modeButtons(site, ledger.mode)}</div>
      </div>
      <div id="progress">
        ${progressBar(tasks)}
        <p class="legend">${legend}</p>
      </div>
      ${await actionItemsCard(site, view, seenBy(c))} ${proposalsCard(site, view)}
      <div class="columns" id="state">
        <div>
          ${running(site, view)} ${stacksCard(site, view, stackViews(view))} ${queue(site, view)} ${merged(site, view)}
        </div>
        <div>${await resultCard(site, view)} ${outlook(view)} ${base(view)} ${hardware(site, view)}</div>
      </div>`,
  );
}

function running(site: Site, view: View): Html {
  const { world } = view;
  const lines = runningJobs(world.ledger).flatMap(({ job, change }) => {
    const seen = world.jobs.get(job.id);
    if (seen?.state !== 'running' && seen?.state !== 'queued') return [];
    const where = seen.state === 'queued' ? `, queued: ${seen.reason}` : seen.host && `, on ${seen.host}`;
    return html`<li data-key="${job.id}">
      <div>
        ${change ? namedTask(site, view, change.task) : html`<b>${world.git.base}</b>`}
        <p class="muted">${describeJob(job)}${where}${job.lease && html`, leased until ${when(job.lease.until)}`}</p>
      </div>
      <span class="aside"
        >${formatDuration(Date.now() - job.started_at)} · <a href="${link(site, `/jobs/${job.id}`)}">Log</a></span
      >
    </li>`;
  });
  return card('jobs', 'Running jobs', rows(lines, 'No job is running.'));
}

function queue(site: Site, view: View): Html {
  const lines = view.plan.queue.map(
    (task, place) =>
      html`<li data-key="${task}">
        <div>
          ${namedTask(site, view, task)}
          <p class="muted">${view.plan.tasks.find(({ id }) => id === task)?.detail}</p>
          ${testedOn(view, task)}
        </div>
        ${place === 0 ? badge('active', 'front') : html`<span class="aside">${place + 1}</span>`}
      </li>`,
  );
  const out = view.plan.ledger.changes.flatMap(({ task, left }) =>
    left?.reason === 'failed' && !view.plan.queue.includes(task)
      ? html`<li data-key="${task}">
          <div>
            ${namedTask(site, view, task)}
            <p class="muted">${left.detail}</p>
          </div>
          ${badge('bad', 'left the train')}
        </li>`
      : [],
  );
  return card(
    'queue',
    view.plan.train.length > 1 || out.length > 0 ? 'Merge train' : 'Merge queue',
    rows([...lines, ...out], 'No change is waiting to merge.'),
  );
}

/** What a change in the train is tested on, and how far that has got. */
function testedOn({ plan, world }: View, task: string): Html | undefined {
  const car = plan.train.find((one) => one.task === task);
  if (!car) return undefined;
  const under = [world.git.base, ...car.on_top_of].join(' + ');
  // What fails ahead of a change is in its candidate too.
  const culprit = plan.train.find((one) => one.failure !== undefined && car.on_top_of.includes(one.task));
  const state = culprit
    ? badge('plain', `behind the failure of ${culprit.task}`)
    : car.failure === undefined
      ? badge(car.state === 'passed' ? 'good' : 'active', car.state)
      : html`${badge('bad', 'failed')} ${car.failure} ·`;
  const pull = car.url !== undefined && /^https?:/.test(car.url) && html`· <a href="${car.url}">#${car.pr}</a>`;
  return html`<p class="muted">${state} ${car.sha !== undefined && commit(car.sha)} on ${under} ${pull}</p>`;
}

function merged(site: Site, { plan }: View): Html {
  const recent = plan.ledger.finished.filter(({ end }) => end === 'merged').slice(-MERGES_SHOWN);
  const lines = recent.toReversed().map(
    ({ task, title, evidence, at }) =>
      html`<li data-key="${task}">
        <div>
          ${taskLink(site, task, title)}
          <p class="muted">${evidence.join(' · ')}</p>
        </div>
        <span class="aside">${when(at)}</span>
      </li>`,
  );
  return card('merged', 'Recently merged', rows(lines, 'Nothing has merged yet.'));
}

function base({ world: { git }, plan }: View): Html {
  const { state, detail } = plan.base;
  return card(
    'base',
    'Base',
    html`<div class="body">
      <p class="spread">
        <span><b>${git.base}</b> at ${commit(git.tip)}</span>${badge(BASE_TONES[state], state)}
      </p>
      <p class="muted">${detail}</p>
    </div>`,
  );
}

function hardware(site: Site, view: View): Html {
  const { world } = view;
  const ours = runningJobs(world.ledger).find(
    ({ job }) => job.work.kind === 'hardware' && world.jobs.get(job.id)?.state !== 'finished',
  )?.change;
  const holder = ours ? namedTask(site, view, ours.task) : world.hardwareHolder;
  const slot = html`<p class="spread">
    <span>${holder ?? world.config.hardware?.lock}</span
    >${holder === undefined ? badge('plain', 'free') : badge('active', 'in use')}
  </p>`;
  const none = html`<p class="muted">No hardware gate is configured.</p>`;
  return card('hardware', 'Hardware slot', html`<div class="body">${world.config.hardware ? slot : none}</div>`);
}

function outlook(view: View): Html {
  const { finish, cost } = forecasts.get(view) ?? forecastLines(view);
  forecasts.set(view, { finish, cost });
  const today = spendOn(view.plan.ledger.allowance, dayOf(view.world.now)) ?? 'nothing';
  const lines = Object.entries({ Finish: finish, Cost: cost, 'Spent today': today }).map(
    ([name, words]) =>
      html`<dt>${name}</dt>
        <dd class="sentence">${words}</dd>`,
  );
  return card('spend', 'Forecast and spend', html`<dl class="body">${lines}</dl>`);
}
