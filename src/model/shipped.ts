import * as z from 'zod';

/** A reason to read a merged change before the others. */
export type Caution = z.infer<typeof caution>;
const caution = z.object({
  kind: z.enum(['breaking', 'dependencies', 'caveat', 'overruled', 'tests', 'deletion', 'unreviewed']),
  detail: z.string().optional(),
});

/** What a merged change did, for the standup. */
export type Shipped = z.infer<typeof shippedSchema>;
export const shippedSchema = z.object({
  /** One sentence of its author's. */
  said: z.string().optional(),
  size: z.object({ added: z.number(), removed: z.number(), files: z.number() }).optional(),
  cautions: z.array(caution),
});
