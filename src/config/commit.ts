import * as z from 'zod';
import { listOf, type Parsed, textSchema } from './values.ts';

const TITLE_FIELDS = ['id', 'title', 'subject', 'type', 'description'] as const;
export const TITLE_FIELD = /\{\{?\s*(\w+)\s*\}\}?/g;

const TITLE_HINT = `must be quoted text with some of ${TITLE_FIELDS.map((name) => `{${name}}`).join(', ')}, such as "[{id}] {title}".`;

const titleSchema = z.string(TITLE_HINT).refine((template) => {
  const names = [...template.matchAll(TITLE_FIELD)].map(([, name]) => name);
  return names.length > 0 && names.every((name) => TITLE_FIELDS.some((field) => field === name));
}, TITLE_HINT);

export type CommitConfig = Parsed<typeof conventionsConfigShape>['commit'];

/** The config's keys that say how commits and pull requests look. */
export const conventionsConfigShape = {
  commit: z
    .strictObject({
      style: z.enum(['plain', 'conventional']).default('plain'),
      sign_off: z.boolean().default(false),
      title: titleSchema.optional(),
      extra_types: listOf(z.string().regex(/^[a-z]+$/, 'must be a word in lower case, such as deps.')).optional(),
    })
    .prefault({}),
  pull_request: z
    .strictObject({
      labels: listOf(textSchema).default([]),
      /** Logins, or ORG/TEAM. */
      reviewers: listOf(textSchema.transform((name) => name.replace(/^@/, ''))).default([]),
    })
    .prefault({}),
};
