import { type Context, Hono } from 'hono';
import { parse } from 'yaml';
import * as z from 'zod';
import { testHarness } from '../harness/probe.ts';
import { listHarnesses } from '../harness/listing.ts';
import { ROLES } from '../model/agent.ts';
import { type Critic, harnessNamed } from '../config/harnesses.ts';
import { loadConfig } from '../store/config/config-file.ts';
import { editHarnesses, type HarnessEdit, type HarnessKeys, noSuchHarness } from '../store/config/harness-edit.ts';
import { openWorkspace } from '../app/workspace.ts';
import { bodyOf, type InSite } from './requests.ts';

const keys = z.record(z.string(), z.unknown());
const addition = z.looseObject({ alias: z.string('a harness needs a name').trim() });
const routes = z.partialRecord(z.enum(ROLES), z.array(z.string()));

/** What `orchestrator harness` does. */
export function harnessApi(): Hono<InSite> {
  return new Hono<InSite>()
    .get('/harnesses', async (c) => {
      const { config, store } = await openWorkspace(c.var.site.root);
      return c.json({ harnesses: listHarnesses(config, (await store.load()).allowance, Date.now()) });
    })
    .post('/harnesses', async (c) => {
      const { alias, ...given } = await bodyOf(c, addition);
      const filled = Object.entries(typed(given)).filter(([, value]) => value !== null);
      return save(c, [{ verb: 'add', alias, keys: Object.fromEntries(filled) }], `Added ${alias}.`);
    })
    .patch('/harnesses/:alias', async (c) => {
      const alias = c.req.param('alias');
      return save(c, [{ verb: 'set', alias, keys: typed(await bodyOf(c, keys)) }], `Changed ${alias}.`);
    })
    .delete('/harnesses/:alias', (c) => {
      const alias = c.req.param('alias');
      return save(c, [{ verb: 'remove', alias }], `Removed ${alias}.`);
    })
    .post('/harnesses/:alias/test', async (c) => {
      const alias = c.req.param('alias');
      const { config, root } = await openWorkspace(c.var.site.root);
      if (!harnessNamed(config, alias)) throw noSuchHarness(alias, Object.keys(config.harnesses));
      const probe = await testHarness(config, root, alias, { signal: c.req.raw.signal });
      return c.json({ ...probe, message: probe.ok ? `Answered in ${probe.latency_ms} ms` : `Failed: ${probe.error}` });
    })
    .patch('/roles', async (c) => {
      const given = await bodyOf(c, routes);
      const critics = (await loadConfig(c.var.site.root)).roles.critic ?? [];
      const edits = ROLES.flatMap((role): HarnessEdit[] => {
        const aliases = given[role];
        if (!aliases) return [];
        return [
          { verb: 'route', role, route: role === 'critic' ? withFocus(aliases, critics) : [...new Set(aliases)] },
        ];
      });
      return save(c, edits, 'Saved the routing.');
    });
}

async function save(c: Context<InSite>, edits: HarnessEdit[], done: string): Promise<Response> {
  const { site } = c.var;
  const { problem } = await site.change(() => editHarnesses(site.root, edits));
  return c.json({ message: problem === undefined ? done : `${done} Still to mend: ${problem}` });
}

/** A form's fields are all text. Empty text removes a key, and a list, a map or a count is read as YAML. */
function typed(given: HarnessKeys): HarnessKeys {
  const read = (key: string, text: string): unknown => {
    if (text === '') return null;
    if (key !== 'max_steps' && !/^[[{]/.test(text)) return text;
    try {
      return parse(text, { logLevel: 'error' });
    } catch {
      // A shell line may start with a bracket too.
      return text;
    }
  };
  return Object.fromEntries(
    Object.entries(given).map(([key, value]) => [key, typeof value === 'string' ? read(key, value.trim()) : value]),
  );
}

/** A critic that stays keeps its focus. */
function withFocus(aliases: string[], critics: Critic[]): Array<string | Critic> {
  const left = [...critics];
  return aliases.map((alias) => {
    const index = left.findIndex(({ harness }) => harness === alias);
    return (index < 0 ? undefined : left.splice(index, 1)[0]) ?? alias;
  });
}
