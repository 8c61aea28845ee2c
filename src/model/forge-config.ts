import * as z from 'zod';
import { listOf, textSchema } from './config-values.ts';

export interface ForgeConfig {
  /** Inferred from the remote's URL when absent. */
  kind?: 'local' | 'github' | 'gitea';
  url?: string;
  repo?: string;
  token_env?: string;
}

/** The config's keys that concern the forge. */
export interface HostingConfig {
  forge: ForgeConfig;
  /** On a hosted forge: find the required checks, expect none, or require these as well. */
  ci: 'auto' | 'none' | string[];
}

export const hostingConfigShape: { [Key in keyof HostingConfig]-?: z.ZodType<HostingConfig[Key]> } = {
  forge: z
    .strictObject({
      kind: z.enum(['local', 'github', 'gitea']).optional(),
      url: textSchema.optional(),
      repo: textSchema.optional(),
      token_env: textSchema.optional(),
    })
    .prefault({}),
  ci: z.union([z.enum(['auto', 'none']), listOf(textSchema)]).default('auto'),
};
