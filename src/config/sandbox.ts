import * as z from 'zod';
import { listOf, textSchema } from './values.ts';

export type SandboxConfig = z.infer<typeof settings>;

const paths = listOf(
  textSchema.refine(
    (path) => !/[*?]|\$[{\w]/.test(path),
    'must be one file or folder, such as ~/.aws. Patterns and variables are not expanded.',
  ),
).default([]);

const settings = z.strictObject({
  write: paths,
  /** Shown, though it lies in something that is hidden. */
  read: paths,
  hide: paths,
  /** Variables of the `env_file` that setup, checks and proofs still get. */
  env: listOf(textSchema.regex(/^[A-Za-z_]\w*$/, 'must be the name of a variable, such as DATABASE_URL.')).default([]),
});

/** Absent when it is off. */
export const sandboxSchema: z.ZodType<SandboxConfig | undefined> = z
  .union([z.boolean(), settings], {
    error: ({ input }) =>
      typeof input === 'object' && !Array.isArray(input)
        ? undefined
        : 'must be true, false, or a set of paths such as { write: [~/.ccache], hide: [~/.aws] }.',
  })
  .transform((given) => (given === true ? settings.parse({}) : given || undefined));
