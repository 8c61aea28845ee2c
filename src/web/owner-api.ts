import { Hono } from 'hono';
import * as z from 'zod';
import { giveCommand, giveMode } from '../app/give-command.ts';
import { giveProposalAnswer } from '../app/proposals.ts';
import { shaSchema } from '../model/job.ts';
import { statusJson } from '../report/plan-json.ts';
import { bodyOf, type InSite } from './requests.ts';

const task = z.string().min(1);
const note = z.string().trim().max(10_000);
const ownerCommand = z.discriminatedUnion('verb', [
  z.strictObject({ verb: z.literal('retry'), task, note: note.optional(), keepHold: z.boolean().optional() }),
  z.strictObject({ verb: z.enum(['answer', 'revise']), task, text: note }),
  z.strictObject({ verb: z.literal('note'), task, note: note.min(1), now: z.boolean().optional() }),
  z.strictObject({ verb: z.literal('revert'), task, reason: note.optional() }),
  // A page may be out of date, so it has to say which commit it showed.
  z.strictObject({ verb: z.literal('approve'), task, sha: shaSchema }),
  z.strictObject({ verb: z.literal('overrule'), task, reason: note, sha: shaSchema }),
  z.strictObject({ verb: z.enum(['hold', 'cancel', 'release', 'stop', 'take', 'hand-back']), task }),
]);
const proposalAnswer = z.strictObject({
  verb: z.enum(['accept', 'dismiss', 'restore']),
  n: z.int(),
  title: note.optional(),
});
const modeChange = z.strictObject({ mode: z.enum(['running', 'paused', 'draining']), only: z.string().optional() });

/** What `status`, the commands on a task or a proposal, `pause`, `drain` and `resume` do. */
export function ownerApi(): Hono<InSite> {
  return new Hono<InSite>()
    .get('/status', async (c) => c.json(statusJson(await c.var.site.view())))
    .post('/rulings', async (c) => {
      const { site } = c.var;
      const given = await bodyOf(c, ownerCommand);
      return c.json(await site.change(() => giveCommand(site.root, given)));
    })
    .post('/proposals', async (c) => {
      const { site } = c.var;
      const given = await bodyOf(c, proposalAnswer);
      return c.json(await site.change(() => giveProposalAnswer(site.root, given)));
    })
    .post('/mode', async (c) => {
      const { site } = c.var;
      const { mode, only } = await bodyOf(c, modeChange);
      return c.json(await site.change(() => giveMode(site.root, mode, only)));
    });
}
