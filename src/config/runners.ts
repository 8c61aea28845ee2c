import * as z from 'zod';
import { writes } from '../model/agent.ts';
import type { Config, ConfigIssue } from './location.ts';
import { listOf, textSchema } from './values.ts';
import type { Job, Outcome } from '../model/job.ts';
import { didYouMean } from '../model/suggest.ts';

export interface SlurmConfig {
  kind: 'slurm';
  /** For sbatch. */
  options: string[];
  /** The secret variables that its jobs get all the same. Slurm keeps a job's environment in a file. */
  pass_secrets: string[];
}

/** The config's keys that concern runners, but for `runner` on the hardware gate and on a harness. */
export interface RunnersConfig {
  runners: Record<string, SlurmConfig>;
  checks_runner?: string;
}

/** Safe for a name such as `constructor`. */
export function runnerNamed({ runners }: RunnersConfig, name: string | undefined): SlurmConfig | undefined {
  return name !== undefined && Object.hasOwn(runners, name) ? runners[name] : undefined;
}

/** What cools down when the runner cannot serve. */
export function runnerSubject(name: string): string {
  return `runner:${name}`;
}

/** A job that began and had its allocation taken away. Nobody knows how far its agent got, so it may have edited. */
export function interrupted({ runner = '', agents }: Job, detail: string): Outcome {
  const edited = agents.some(({ role }) => writes(role));
  return { kind: 'unavailable', unavailable: { subject: runnerSubject(runner), cause: 'limit', detail }, edited };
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

export const runnersConfigShape: { [Key in keyof RunnersConfig]-?: z.ZodType<RunnersConfig[Key]> } = {
  runners: z
    .record(
      z.string(),
      z.strictObject({
        kind: z.literal('slurm'),
        options: listOf(option).default([]),
        pass_secrets: listOf(variable).default([]),
      }),
    )
    .default({}),
  checks_runner: textSchema.optional(),
};

export function runnersConfigIssues(config: Config): ConfigIssue[] {
  const names = Object.keys(config.runners);
  const issues: ConfigIssue[] = names
    .filter((name) => !/^[\p{L}\p{N}][\p{L}\p{N}_.-]*$/u.test(name))
    .map((name) => ({
      path: ['runners', name],
      message: `${JSON.stringify(name)} cannot name a runner. Use letters, digits, "-", "_" and ".".`,
    }));
  const uses = [
    { path: ['checks_runner'], name: config.checks_runner },
    { path: ['hardware', 'runner'], name: config.hardware?.runner },
    ...Object.entries(config.harnesses).map(([alias, { runner }]) => ({
      path: ['harnesses', alias, 'runner'],
      name: runner,
    })),
  ];
  for (const { path, name } of uses) {
    if (name === undefined || names.includes(name)) continue;
    const remedy = didYouMean(name, names).trim() || `Add it: runners: { ${name}: { kind: slurm } }`;
    issues.push({ path, message: `${path.join('.')} names "${name}", which is not a runner.\n${remedy}` });
  }
  if (config.hardware?.runner !== undefined && config.hardware.lock_file !== undefined) {
    const message =
      'hardware.lock_file holds a pid, which means nothing on another host.\nRemove it: Slurm allocates the hardware.';
    issues.push({ path: ['hardware', 'lock_file'], message });
  }
  return issues;
}
