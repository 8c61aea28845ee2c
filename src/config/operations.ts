import * as z from 'zod';
import { commandSchema, durationSchema, listOf, type Parsed, textSchema } from './values.ts';

const NOTICE_KINDS = ['action_item', 'stall', 'standup', 'finished'] as const;

export type WebhookFormat = NonNullable<Notifier['format']>;
export type Notifier = z.infer<typeof notifierSchema>;
// No message repeats the value: a webhook's address is often its password.
const notifierSchema = z
  .strictObject({
    url: textSchema
      .regex(/^https?:\/\/\S+$/, 'must be an http or https address.')
      .refine(
        (url) => !/^https?:\/\/([^/]*@|hooks\.slack\.com\/|[^/]*discord(app)?\.com\/)|[?&](auth|token)=/i.test(url),
        'would keep a secret in the config. Put the address in a variable, and name that as url_env.',
      )
      .optional(),
    url_env: textSchema
      .regex(/^[A-Za-z_]\w*$/, 'must be the name of an environment variable, such as SLACK_WEBHOOK, not its value.')
      .optional(),
    command: commandSchema.optional(),
    /** Inferred from the address when absent. */
    format: z.enum(['slack', 'discord', 'ntfy', 'json']).optional(),
    on: listOf(z.enum(NOTICE_KINDS)).default([...NOTICE_KINDS]),
  })
  .refine(
    ({ url, url_env, command }) => [url, url_env, command].filter((target) => target !== undefined).length === 1,
    'needs exactly one of url, url_env and command.',
  );

/** The config's keys that concern running unattended. */
export type OperationsConfig = Parsed<typeof operationsConfigShape>;
export const operationsConfigShape = {
  notify: listOf(notifierSchema).default([]),
  stall_after: durationSchema.prefault('6h'),
  standup_dir: textSchema.optional(),
  env_file: textSchema.optional(),
  keep: z.strictObject({ jobs: durationSchema.prefault('14d'), events: durationSchema.prefault('90d') }).prefault({}),
};
