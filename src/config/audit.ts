import * as z from 'zod';
import { listOf, textSchema } from './values.ts';

export type AuditConfig = z.infer<typeof auditSchema>;

/** `tests` and `settings` are globs, which add to the layouts that the audit knows. */
export const auditSchema = z
  .strictObject({
    enabled: z.boolean().default(true),
    changed_tests: z.enum(['review', 'hold']).default('review'),
    tests: listOf(textSchema).default([]),
    settings: listOf(textSchema).default([]),
  })
  .prefault({});
