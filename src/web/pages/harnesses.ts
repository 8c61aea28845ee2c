import type { Context } from 'hono';
import { html } from 'hono/html';
import { openWorkspace } from '../../app/workspace.ts';
import type { Config } from '../../config/config.ts';
import { CONFIG_PATH } from '../../config/location.ts';
import { type HarnessView, listHarnesses } from '../../harness/listing.ts';
import { type Role, ROLES } from '../../model/agent.ts';
import type { InSite } from '../requests.ts';
import type { Site } from '../site.ts';
import { button } from './controls.ts';
import { page } from './layout.ts';
import { api, badge, card, type Html, link } from './parts.ts';

const TONES = { ready: 'good', disabled: 'plain', cooldown: 'warn', 'no-key': 'bad' } as const;
const ROLE_WORDS: Record<Role, [does: string, unmapped: string]> = {
  implementer: ['Drafts each task', 'None'],
  reviewer: ['Signs off; never an author of the change', 'None'],
  planner: ['Plans before the implementer starts', 'No planning'],
  diagnoser: ['Finds why a change failed', 'As the reviewer'],
  fixer: ['Mends failed checks and answers reviews', 'As the implementer'],
  rebaser: ['Resolves conflicts', 'As the implementer'],
  critic: ['Gives the reviewer leads; all of them run', 'No critic'],
};

export async function harnessesPage(c: Context<InSite>): Promise<Response> {
  const { site } = c.var;
  const { config, store } = await openWorkspace(site.root);
  const harnesses = listHarnesses(config, (await store.load()).allowance, Date.now());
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
      ${harnesses.map((harness) => row(site, harness))}
    </tbody>
  </table>`;
  const routing = html`<form data-send="PATCH ${api(site, '/roles')}">
    <ul class="rows">
      ${ROLES.map((role) => route(role, config))}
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

function row(site: Site, { alias, kind, model, lineage, roles, state, detail }: HarnessView): Html {
  const url = api(site, `/harnesses/${encodeURIComponent(alias)}`);
  const [about, off] = [alias, state === 'disabled'];
  return html`<tr data-key="${alias}">
    <td class="main">
      <b>${alias}</b>
      <p class="muted">${[kind, model, lineage].filter(Boolean).join(' · ')}</p>
      ${detail !== undefined && html`<p class="muted">${detail}</p>`}
      <output></output>
    </td>
    <td>${badge(TONES[state], state.replace('-', ' '))}</td>
    <td class="muted full">${roles.join(', ') || (kind === 'external' ? 'claims its own work' : 'no role')}</td>
    <td class="full">
      <div class="buttons">
        ${kind !== 'external' && button({ label: 'Test', about, url: `${url}/test` })}
        <a class="button" href="${link(site, '/settings/harness', { alias })}" aria-label="Edit ${alias}">Edit</a>
        ${button({ label: off ? 'Enable' : 'Disable', about, url, method: 'PATCH', body: { enabled: off ? null : false } })}
        ${button({ label: 'Delete', about, url, method: 'DELETE', style: 'danger', confirm: `Delete ${alias}, and take it out of its roles?` })}
      </div>
    </td>
  </tr>`;
}

/** One list for each harness of the role, and a spare one to add another. */
function route(role: Role, { roles, harnesses }: Config): Html {
  const [does, unmapped] = ROLE_WORDS[role];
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
