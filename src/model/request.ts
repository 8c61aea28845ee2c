import * as z from 'zod';
import { shaSchema } from './job.ts';

/** Something that a person has asked of an open change. A fixer answers it. */
export type Request = z.infer<typeof requestSchema>;
export const requestSchema = z.object({
  text: z.string(),
  /** How many of the change's jobs came before it. Only a later one can answer it. */
  after: z.number(),
  /** Who said it on the forge. Absent for the owner's `revise`. */
  by: z.string().optional(),
  /** It was said on the task's issue, and is answered there. */
  onIssue: z.boolean().optional(),
  /** It is a bot's, and holds nothing. */
  lead: z.boolean().optional(),
  /** The token may not read it, or ask whether its author may write. So it holds the change, and no agent is given it. */
  unvetted: z.boolean().optional(),
  /** No fixer was allowed, so an approval has stood in for an answer. */
  waived: z.boolean().optional(),
  /** The head that has been approved since. */
  approved: shaSchema.optional(),
});
