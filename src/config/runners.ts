import * as z from 'zod';
import { listOf, type Parsed, textSchema } from './values.ts';

/** Safe for a name such as `constructor`. */
export function runnerNamed({ runners }: RunnersConfig, name: string | undefined): SlurmConfig | undefined {
  return name !== undefined && Object.hasOwn(runners, name) ? runners[name] : undefined;
}

/** Each of these would hide the job from a tick, run it twice or keep the tick waiting. */
const RESERVED =
  '--job-name --output --error --open-mode --chdir --wrap --requeue --array --wait --test-only --clusters --quiet --help --usage --version'.split(
    ' ',
  );

const option = z
  .string()
  .regex(/^--[a-z][\w-]*(=|$)/, 'must be one long option of sbatch with its value, such as --partition=gpu.')
  // sbatch takes the beginning of an option's name for the whole.
  .refine(
    (text) => !RESERVED.some((name) => name.startsWith(text.replace(/=.*/s, ''))),
    'is an option that the orchestrator must control itself. Remove it.',
  );
// No message repeats the value: it may be a secret that was pasted in the wrong place.
const variable = z.string().regex(/^[A-Z_][A-Z0-9_]*$/, 'must be the name of an environment variable, not its value.');

/** The config's keys that concern runners, but for `runner` on the hardware gate and on a harness. */
export type RunnersConfig = Parsed<typeof runnersConfigShape>;
export type SlurmConfig = RunnersConfig['runners'][string];

export const runnersConfigShape = {
  runners: z
    .record(
      z.string(),
      z.strictObject({
        kind: z.literal('slurm'),
        /** For sbatch. */
        options: listOf(option).default([]),
        /** The secret variables that its jobs get all the same. Slurm keeps a job's environment in a file. */
        pass_secrets: listOf(variable).default([]),
      }),
    )
    .default({}),
  checks_runner: textSchema.optional(),
};
