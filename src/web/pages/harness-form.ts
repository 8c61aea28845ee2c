import type { Context } from 'hono';
import { html } from 'hono/html';
import { stringify } from 'yaml';
import * as z from 'zod';
import { harnessNamed, harnessSchema } from '../../config/harnesses.ts';
import { loadConfig } from '../../store/config/config-file.ts';
import { noSuchHarness } from '../../store/config/harness-edit.ts';
import { type InSite, refusal } from '../requests.ts';
import { page } from './layout.ts';
import { api, type Html, link } from './parts.ts';

const FIELDS: Record<string, [label: string, hint: string]> = {
  command: ['Command', 'A shell line, or a list: [node, agent.mjs]. Optional for an agent program on the PATH.'],
  endpoint_url: ['Endpoint URL', 'Such as http://localhost:11434/v1'],
  token_env: ['Token variable', 'The name of the variable that holds its token, never the value.'],
  model: ['Model', 'As that program or endpoint names it.'],
  lineage: ['Lineage', 'The model’s family, such as qwen, where its name does not tell.'],
  auth_env_var: ['Key variable', 'The name of the variable that holds the key, never the value.'],
  args: ['Extra arguments', 'A list: [--verbose]'],
  env: ['Environment', 'Variables to pass on or set: [MY_API_KEY, LEVEL=2]'],
  agent_file: ['Agent file', 'A Markdown file with the model and a prompt.'],
  wrapper: ['Wrapper', 'Goes before the program, such as a sandbox: [firejail]'],
  max_steps: ['Most steps', 'How many turns one run may take.'],
  price: ['Price', 'Dollars for a million tokens: { input: 3, output: 15 }'],
  runner: ['Runner', 'Where its jobs run. Empty means this machine.'],
};

/** Adds a harness, or with `?alias=` edits one. */
export async function harnessFormPage(c: Context<InSite>): Promise<Response> {
  const { site } = c.var;
  const alias = c.req.query('alias');
  const config = await loadConfig(site.root);
  const harness = alias === undefined ? undefined : harnessNamed(config, alias);
  if (alias !== undefined && !harness) throw refusal(404, noSuchHarness(alias, Object.keys(config.harnesses)).message);

  const keys = keysByKind();
  const kind = harness?.kind ?? 'claude';
  const values = new Map<string, unknown>(Object.entries(harness ?? {}));
  const fields = Object.entries(FIELDS).map(([key, [label, hint]]) => {
    const kinds = [...keys].flatMap(([one, known]) => (known.includes(key) ? [one] : []));
    return html`<div class="field" data-kinds="${kinds.join(' ')}" ${!kinds.includes(kind) && 'hidden'}>
      ${input(key, label, hint, values.get(key))}
    </div>`;
  });
  const identity = html`<div class="field">${input('alias', 'Name', 'Roles, logs and standups call it this.')}</div>
    <div class="field">
      <label for="kind">Kind</label>
      <select id="kind" name="kind">
        ${[...keys.keys()].map((one) => html`<option ${one === kind && 'selected'}>${one}</option>`)}
      </select>
    </div>`;
  const back = link(site, '/settings/harnesses');
  const title = alias === undefined ? 'Add a harness' : `Edit ${alias}`;
  const send =
    alias === undefined
      ? `POST ${api(site, '/harnesses')}`
      : `PATCH ${api(site, `/harnesses/${encodeURIComponent(alias)}`)}`;
  return page(
    c,
    { title, tab: 'Settings', still: true },
    html`<h1>${title} ${harness && html`<span class="badge plain">${kind}</span>`}</h1>
      <form
        class="card"
        autocomplete="off"
        data-send="${send}"
        data-body="${JSON.stringify(harness ? {} : { kind })}"
        data-next="${back}"
      >
        <div class="fields">${!harness && identity}${fields}</div>
        <div class="buttons footer">
          <button class="primary">Save</button><a class="button" href="${back}">Cancel</a><output></output>
        </div>
      </form>`,
  );
}

function input(key: string, label: string, hint: string, value: unknown = ''): Html {
  const text = typeof value === 'string' ? value : stringify(value, { collectionStyle: 'flow', lineWidth: 0 }).trim();
  return html`<label for="${key}">${label}</label>
    <input
      id="${key}"
      name="${key}"
      value="${text}"
      aria-describedby="${key}-hint"
      spellcheck="false"
      autocapitalize="off"
    />
    <small id="${key}-hint">${hint}</small>`;
}

/** From the config's own schema, so that the form offers exactly what each kind takes. */
function keysByKind(): Map<string, string[]> {
  const { oneOf, anyOf } = z.toJSONSchema(harnessSchema, { io: 'input', unrepresentable: 'any' });
  return new Map(
    (oneOf ?? anyOf ?? []).flatMap(({ properties = {} }) => {
      const kind = typeof properties.kind === 'object' ? properties.kind : {};
      return (kind.enum ?? [kind.const]).map((name): [string, string[]] => [String(name), Object.keys(properties)]);
    }),
  );
}
