import * as z from 'zod';
import { commandSchema, listOf, type Parsed, textSchema } from './values.ts';

const URL_HINT = "must be the site's address with no password in it, such as https://git.example.com.";
const VARIABLE_HINT = 'must be the name of an environment variable, such as GITHUB_TOKEN, and never the token itself.';

/** The config's keys that concern the forge. */
export type HostingConfig = Parsed<typeof hostingConfigShape>;
export type ForgeConfig = HostingConfig['forge'];
export type ForgeKind = NonNullable<ForgeConfig['kind']>;

export const hostingConfigShape = {
  forge: z
    .strictObject({
      /** Inferred from the remote's URL when absent. */
      kind: z.enum(['local', 'github', 'gitea', 'gitlab']).optional(),
      url: textSchema.regex(/^https?:\/\/[^\s/@]+(\/\S*)?$/, URL_HINT).optional(),
      repo: textSchema
        .regex(/^[\w.-]+(\/[\w.-]+)+$/, 'must be OWNER/NAME, or on GitLab GROUP/SUBGROUP/NAME.')
        .optional(),
      token_env: textSchema.regex(/^(?!gh[opsu]_|github_pat_|[0-9a-f]{40}$)[A-Za-z_]\w*$/, VARIABLE_HINT).optional(),
      /** Prints a token, for one that expires. */
      token_command: commandSchema.optional(),
    })
    .refine(({ token_env, token_command }) => token_env === undefined || token_command === undefined, {
      path: ['token_command'],
      message: 'and forge.token_env both say where the token is. Keep one of them.',
    })
    .prefault({}),
  /** On a hosted forge: find the required checks, expect none, or require these as well. */
  ci: z.union([z.enum(['auto', 'none']), listOf(textSchema)]).default('auto'),
};
