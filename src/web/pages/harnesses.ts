import type { Context } from 'hono';
import { html } from 'hono/html';
import { openWorkspace } from '../../app/workspace.ts';
import type { Config } from '../../config/config.ts';
import { CONFIG_PATH } from '../../config/location.ts';
import { runningJobs } from '../../engine/dispatch/jobs.ts';
import { isLease } from '../../engine/dispatch/leases.ts';
import { type HarnessView, listHarnesses } from '../../harness/listing.ts';
import { ROUTE_NAMES, type RouteName } from '../../model/agent.ts';
import type { Ledger } from '../../model/ledger.ts';
import type { InSite } from '../requests.ts';
import type { Site } from '../site.ts';
import { button } from './controls.ts';
import { page } from './layout.ts';
import { api, badge, card, type Html, link } from './parts.ts';

const TONES = {
  ready: 'good',
  disabled: 'plain',
  cooldown: 'warn',
  'no-key': 'bad',
  'no-program': 'bad',
  'passed-over': 'warn',
} as const;
const ROLE_WORDS: Record<RouteName, [does: string, unmapped: string]> = {
  implementer: ['Drafts each task', 'None'],
  reviewer: ['Signs off; never an author of the change', 'None'],
  planner: ['Plans before the implementer starts', 'No planning'],
  diagnoser: ['Finds why a change failed', 'As the reviewer'],
  fixer: ['Mends failed checks and answers reviews', 'As the implementer'],
  rebaser: ['Resolves conflicts', 'As the implementer'],
  critic: ['Gives the reviewer leads; all of them run', 'No critic'],
  tester: ['Uses the finished product, to see that it meets its goal', 'No acceptance'],
  escalation: ['Has one try before a task is blocked', 'The next implementer'],
};

export async function harnessesPage(c: Context<InSite>): Promise<Response> {
  const { site } = c.var;
  const { config, store } = await openWorkspace(site.root);
  const ledger = await store.load();
  const harnesses = listHarnesses(config, ledger, Date.now());
  const table = html`<table id="harnesses">
    <thead>
      <tr>
        <th>Harness</th>
        <th>State</th>
        <th>Roles</th>
        <th><span hidden>Actions</span></th>
      </tr>
    </thead>
    <tbody>
      ${harnesses.map((harness) => row(site, harness, config, ledger))}
    </tbody>
  </table>`;
  const routing = html`<form data-send="PATCH ${api(site, '/roles?form')}" autocomplete="off">
    <ul class="rows">
      ${ROUTE_NAMES.map((role) => route(role, config))} ${independence(config)}
    </ul>
    <div class="buttons footer"><button class="primary">Save routing</button><output></output></div>
  </form>`;
  return page(
    c,
    { title: 'Harnesses', tab: 'Settings' },
    html`<div class="heading">
        <div>
          <h1>Harnesses</h1>
          <p class="muted">The agents that do the work. Edits are saved to <code>${CONFIG_PATH}</code>.</p>
        </div>
        <a class="button primary" href="${link(site, '/settings/harness')}">Add a harness</a>
      </div>
      <div class="card">${table}</div>
      ${card('routing', html`Routing <span class="muted">first choice, then fallbacks</span>`, routing)}`,
  );
}

function row(site: Site, harness: HarnessView, config: Config, ledger: Ledger): Html {
  const { alias, kind, model, lineage, roles, state, detail } = harness;
  const uses = [...roles, ...tiersOf(alias, config).map((tier) => `tier ${tier}`)];
  const idle = state === 'ready' && uses.length === 0 && kind !== 'external';
  const url = api(site, `/harnesses/${encodeURIComponent(alias)}`);
  const [about, off] = [alias, state === 'disabled'];
  return html`<tr data-key="${alias}">
    <td class="main">
      <b>${alias}</b>
      <p class="muted">${[kind, model, lineage].filter(Boolean).join(' · ')}</p>
      ${detail !== undefined && html`<p class="muted">${detail}</p>`}
      <output></output>
    </td>
    <td>${idle ? badge('plain', 'unused') : badge(TONES[state], state.replace('-', ' '))}</td>
    <td class="muted full">${uses.join(', ') || (kind === 'external' ? 'claims its own work' : 'no role')}</td>
    <td class="full">
      <div class="buttons">
        ${kind !== 'external' && button({ label: 'Test', about, url: `${url}/test` })}
        <a class="button" href="${link(site, '/settings/harness', { alias })}" aria-label="Edit ${alias}">Edit</a>
        ${button({ label: off ? 'Enable' : 'Disable', about, url: `${url}?form`, method: 'PATCH', body: { enabled: off ? null : false } })}
        ${button({ label: 'Delete', about, url: `${url}?form`, method: 'DELETE', style: 'danger', confirm: askToDelete(harness, config, ledger) })}
      </div>
    </td>
  </tr>`;
}

function askToDelete({ alias, roles }: HarnessView, config: Config, ledger: Ledger): string {
  const leased = runningJobs(ledger).filter(({ job }) => isLease(job) && job.agents[0]?.alias === alias);
  return [
    `Delete ${alias}?`,
    ...roles.map((role) => `It will no longer be the ${role}.`),
    ...tiersOf(alias, config).map((tier) =>
      config.tiers[tier]?.length === 1 ? `The tier ${tier} goes with it.` : `It leaves the tier ${tier}.`,
    ),
    ...leased.map(({ change }) => `Its lease on ${change?.task} ends.`),
  ].join('\n');
}

function tiersOf(alias: string, { tiers }: Config): string[] {
  return Object.keys(tiers).filter((tier) => tiers[tier]?.includes(alias));
}

function independence({ review }: Config): Html {
  const options = Object.entries({ lineage: 'Another family', model: 'Another model' }).map(
    ([value, label]) => html`<option value="${value}" ${value === review.independence && 'selected'}>${label}</option>`,
  );
  return html`<li class="item">
    <div>
      <p><b>Independence</b></p>
      <p class="muted">How the reviewer must differ from each author</p>
    </div>
    <div class="buttons route">
      <select name="independence" aria-label="Independence">
        ${options}
      </select>
    </div>
  </li>`;
}

/** One list for each harness of the role, and a spare one to add another. */
function route(role: RouteName, { roles, harnesses }: Config): Html {
  const [does, usual] = ROLE_WORDS[role];
  const unmapped = role === 'escalation' && roles.escalation?.length === 0 ? 'Turned off' : usual;
  const chosen = (role === 'critic' ? roles.critic?.map(({ harness }) => harness) : roles[role]) ?? [];
  const routable = Object.keys(harnesses).filter((alias) => harnesses[alias]?.kind !== 'external');
  const lists = [...chosen, ''].map((current, index) => {
    const options = ['', ...routable].map(
      (alias) =>
        html`<option value="${alias}" ${alias === current && 'selected'}>
          ${alias || (index === 0 ? unmapped : 'No other')}
        </option>`,
    );
    return html`<select name="${role}" data-list aria-label="${role}, choice ${index + 1}">
      ${options}
    </select>`;
  });
  return html`<li class="item">
    <div>
      <p class="sentence"><b>${role}</b></p>
      <p class="muted">${does}</p>
    </div>
    <div class="buttons route">${lists}</div>
  </li>`;
}
