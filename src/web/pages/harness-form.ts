import type { Context } from 'hono';
import { html } from 'hono/html';
import * as z from 'zod';
import { harnessNamed, harnessSchema } from '../../config/agents/harnesses.ts';
import { loadConfig } from '../../store/config/config-file.ts';
import { noSuchHarness } from '../../store/config/harness-edit.ts';
import { FIELDS, fieldText } from '../harness-fields.ts';
import { type InSite, refusal } from '../requests.ts';
import { page } from './layout.ts';
import { api, type Html, link } from './parts.ts';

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
      ${input(key, label, hint, fieldText(key, values.get(key) ?? '', kind))}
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
        data-send="${send}?form"
        data-body="${JSON.stringify(harness ? {} : { alias: '', kind })}"
        data-next="${back}"
      >
        <div class="fields">${!harness && identity}${fields}</div>
        <div class="buttons footer">
          <button class="primary">Save</button><a class="button" href="${back}">Cancel</a><output></output>
        </div>
      </form>`,
  );
}

function input(key: string, label: string, hint: string, text = ''): Html {
  // An input would drop the line ends. The parser drops a first one in a textarea, so that is given twice.
  if (text.includes('\n')) {
    // prettier-ignore
    const area = html`<textarea id="${key}" name="${key}" rows="4" aria-describedby="${key}-hint" spellcheck="false" autocapitalize="off">${`\n${text}`}</textarea>`;
    return html`<label for="${key}">${label}</label>${area}<small id="${key}-hint">${hint}</small>`;
  }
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
