import { type Context, Hono } from 'hono';
import * as z from 'zod';
import { harnessViews, loadHarnessConfig, tryHarness } from '../app/harnesses.ts';
import type { Config } from '../config/config.ts';
import { harnessNamed } from '../config/agents/harnesses.ts';
import { ROUTE_NAMES, type RouteName } from '../model/agent.ts';
import { InputError } from '../model/errors.ts';
import { loadConfig } from '../store/config/config-file.ts';
import { editHarnesses, type HarnessEdit } from '../store/config/harness-edit.ts';
import { inFormWords, typed } from './harness-fields.ts';
import { bodyOf, type InSite } from './requests.ts';

const keys = z.record(z.string(), z.unknown());
const addition = z.looseObject({ alias: z.string('a harness needs a name').trim() });
const routing = z.strictObject({
  ...Object.fromEntries(ROUTE_NAMES.map((role) => [role, z.array(z.string()).optional()])),
  independence: z.enum(['lineage', 'model']).optional(),
}) as z.ZodType<Partial<Record<RouteName, string[]> & { independence: Config['review']['independence'] }>>;

/** What `orchestrator harness` does. The pages add `?form`, to be read and answered in their forms' words. */
export function harnessApi(): Hono<InSite> {
  return new Hono<InSite>()
    .get('/harnesses', async (c) => c.json({ harnesses: await harnessViews(c.var.site.root) }))
    .post('/harnesses', async (c) => {
      const { alias, ...given } = await bodyOf(c, addition);
      const read = typed(given, isForm(c) ? String(given.kind) : undefined);
      const filled = Object.entries(read).filter(([, value]) => value !== null);
      return save(c, [{ verb: 'add', alias, keys: Object.fromEntries(filled) }], `Added ${alias}.`);
    })
    .patch('/harnesses/:alias', async (c) => {
      const alias = c.req.param('alias');
      const kind = isForm(c) ? harnessNamed(await loadConfig(c.var.site.root), alias)?.kind : undefined;
      return save(c, [{ verb: 'set', alias, keys: typed(await bodyOf(c, keys), kind) }], `Changed ${alias}.`);
    })
    .delete('/harnesses/:alias', (c) => {
      const alias = c.req.param('alias');
      return save(c, [{ verb: 'remove', alias }], `Removed ${alias}.`);
    })
    .post('/harnesses/:alias/test', async (c) => {
      const { site } = c.var;
      const alias = c.req.param('alias');
      const config = await loadHarnessConfig(site.root);
      const probe = await site.change(() => tryHarness(config, site.root, alias, { signal: c.req.raw.signal }));
      const message = probe.ok
        ? `Answered in ${probe.latency_ms} ms${probe.warning ? `, but ${probe.warning}` : ''}`
        : `Failed: ${probe.error}`;
      return c.json({ ...probe, message });
    })
    .patch('/roles', async (c) => {
      const { independence, ...given } = await bodyOf(c, routing);
      // The form sends every list, and an empty one must not undo `escalation: []`, which turns it off.
      if (
        isForm(c) &&
        given.escalation?.length === 0 &&
        (await loadConfig(c.var.site.root)).roles.escalation?.length === 0
      )
        given.escalation = undefined;
      const edits = ROUTE_NAMES.flatMap((role): HarnessEdit[] => {
        const aliases = given[role];
        // One harness may be several critics, each with a focus of its own.
        return aliases ? [{ verb: 'route', role, route: role === 'critic' ? aliases : [...new Set(aliases)] }] : [];
      });
      if (independence) edits.push({ verb: 'independence', of: independence });
      return save(c, edits, 'Saved the routing.');
    });
}

function isForm(c: Context): boolean {
  return c.req.query('form') !== undefined;
}

async function save(c: Context<InSite>, edits: HarnessEdit[], done: string): Promise<Response> {
  const { site } = c.var;
  const { problem } = await site
    .change(() => editHarnesses(site.root, edits))
    .catch((error: unknown) => {
      throw isForm(c) && error instanceof InputError ? new InputError(inFormWords(error.message)) : error;
    });
  return c.json({ message: problem === undefined ? done : `${done} Still to mend: ${problem}` });
}
