import * as z from 'zod';
import { listOf, textSchema } from './values.ts';

export type SandboxConfig = z.infer<typeof settings> & {
  /** No key of the file: for a trial, the copy that takes the writes to a path. */
  copies?: Record<string, string>;
};

/** The one variable that may stand for a path, since the socket is another at each login. */
export const SSH_AGENT = '$SSH_AUTH_SOCK';

const paths = listOf(
  textSchema.refine(
    (path) => path === SSH_AGENT || !/[*?]|\$[{\w]/.test(path),
    'must be one file or folder, such as ~/.aws. Patterns and variables are not expanded.',
  ),
).default([]);

const settings = z.strictObject({
  /** With `false`, a machine that cannot make the sandbox goes without it. */
  required: z.boolean().default(true),
  write: paths,
  /** Shown, though it lies in something that is hidden. */
  read: paths,
  hide: paths,
  /** Secrets, and variables of the `env_file`, that setup, checks and proofs still get. */
  env: listOf(textSchema.regex(/^[A-Za-z_]\w*$/, 'must be the name of a variable, such as DATABASE_URL.')).default([]),
});

/** Absent when it is off. */
export const sandboxSchema: z.ZodType<SandboxConfig | undefined> = z
  .union([z.literal('auto'), z.boolean(), settings], {
    error: ({ input }) =>
      typeof input === 'object' && !Array.isArray(input)
        ? undefined
        : 'must be auto, true, false, or a set of paths such as { write: [~/.ccache], hide: [~/.aws] }.',
  })
  .transform((given) =>
    given === true || given === 'auto' ? settings.parse({ required: given === true }) : given || undefined,
  )
  .prefault('auto');

/** The line of the config that gives these settings. */
export function sandboxLine(sandbox: SandboxConfig | undefined): string {
  if (!sandbox) return 'sandbox: false';
  const word = (text: string): string =>
    /^[\w~/.$][\w/.-]*$/.test(text) && !/^([\d.]+|~|true|false|null)$/i.test(text) ? text : JSON.stringify(text);
  const lists = (['write', 'read', 'hide', 'env'] as const)
    .filter((key) => sandbox[key].length > 0)
    .map((key) => `${key}: [${sandbox[key].map(word).join(', ')}]`);
  return `sandbox: { ${[...(sandbox.required ? [] : ['required: false']), ...lists].join(', ')} }`;
}
