import { Hono } from 'hono';
import * as z from 'zod';
import { runOwnerCommand, setMode } from '../app/owner.ts';
import { openControls, openWorkspace } from '../app/workspace.ts';
import { shaSchema } from '../model/job.ts';
import { statusJson } from '../report/plan-json.ts';
import { bodyOf, type InSite } from './requests.ts';

const task = z.string().min(1);
const note = z.string().trim().max(10_000);
const ownerCommand = z.discriminatedUnion('verb', [
  z.strictObject({ verb: z.literal('retry'), task, note: note.optional() }),
  // A page may be out of date, so it has to say which commit it showed.
  z.strictObject({ verb: z.literal('approve'), task, sha: shaSchema }),
  z.strictObject({ verb: z.enum(['hold', 'cancel']), task }),
]);
const modeChange = z.strictObject({ mode: z.enum(['running', 'paused', 'draining']) });

const SAID = {
  paused: 'Paused. Running jobs finish, and nothing starts or merges.',
  draining: 'Draining. Open changes go on, and no new task starts.',
  running: 'Resumed. The next tick carries on.',
};

/** What `status`, `retry`, `approve`, `hold`, `cancel`, `pause`, `drain` and `resume` do. */
export function ownerApi(): Hono<InSite> {
  return new Hono<InSite>()
    .get('/status', async (c) => c.json(statusJson(await c.var.site.view())))
    .post('/rulings', async (c) => {
      const { site } = c.var;
      const given = await bodyOf(c, ownerCommand);
      const decided = await site.change(async () => runOwnerCommand(await openWorkspace(site.root), given));
      return c.json({ message: `${decided.task}: ${decided.message}.` });
    })
    .post('/mode', async (c) => {
      const { site } = c.var;
      const { mode } = await bodyOf(c, modeChange);
      await site.change(async () => setMode(await openControls(site.root), mode));
      return c.json({ message: SAID[mode] });
    });
}
