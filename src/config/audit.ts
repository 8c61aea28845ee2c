import * as z from 'zod';
import { durationSchema, listOf, textSchema } from './values.ts';

export type AuditConfig = z.infer<typeof auditSchema>;

/** `tests` and `settings` are globs, which add to the layouts that the audit knows. */
export const auditSchema = z
  .strictObject({
    enabled: z.boolean().default(true),
    changed_tests: z.enum(['review', 'hold']).default('review'),
    mutant_time: z
      .preprocess(
        (value) => (/^0+\s*[smhd]?$/.test(String(value)) ? 0 : value),
        z.union([z.literal(0), durationSchema]),
      )
      .prefault('4m'),
    tests: listOf(textSchema).default([]),
    settings: listOf(textSchema).default([]),
  })
  .prefault({});
