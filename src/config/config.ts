import * as z from 'zod';
import { DEFAULT_PROTECTED } from '../model/path-kinds.ts';
import { auditSchema } from './audit.ts';
import { conventionsConfigShape } from './commit.ts';
import { hostingConfigShape } from './forge.ts';
import { agentsConfigShape } from './agents/harnesses.ts';
import { operationsConfigShape } from './operations.ts';
import { runnersConfigShape } from './runners.ts';
import { sandboxSchema } from './sandbox.ts';
import { screenSchema } from './screen.ts';
import { sourceEntrySchema } from './sources.ts';
import { commandSchema, count, durationSchema, listOf, shareSchema, sizeSchema, textSchema } from './values.ts';

const commands = listOf(commandSchema).default([]);
const memory = z.union(
  [
    shareSchema.transform((share) => ({ share })),
    sizeSchema.refine((bytes) => bytes > 0).transform((bytes) => ({ bytes })),
  ],
  {
    error: "must be a share of the machine's memory, such as 75%, or a size, such as 8GB.",
  },
);
const ownFile = textSchema.refine(
  (path) => !/^([\\/]|[a-z]:)|(^|[\\/])\.\.([\\/]|$)/i.test(path),
  'must be a path inside the repository, such as .env.',
);

const sibling = textSchema
  .regex(/^\.\.[\\/](?!\.|_clean\b)[^\\/]+[\\/]?$/, 'must be a folder beside the repository, such as ../common.')
  .transform((path) => `../${path.slice(3).replace(/[\\/]$/, '')}`);

/** The config with its defaults filled in. Durations are milliseconds. docs/configuration.md explains each key. */
export type Config = z.infer<typeof configSchema> & {
  /** No key of the file: the PLAN that has replaced its `roadmap`. */
  plan?: string;
  /** No key of the file: why this machine goes without the sandbox, which `sandbox` asked for but did not require. */
  noSandbox?: string;
};
export type HardwareConfig = NonNullable<Config['hardware']>;

export const configSchema = z.strictObject({
  version: z.literal(1, 'must be 1. A higher version needs a newer roadmap-orchestrator.').default(1),
  base: textSchema.regex(/^(?!-)[^\s~^:?*[\\]+$/, 'must be the name of a branch, such as main.').optional(),
  ...hostingConfigShape,
  roadmap: listOf(sourceEntrySchema).refine((sources) => sources.length > 0, 'needs a path, such as ROADMAP.md.'),
  order: z.enum(['priority', 'critical-path']).default('priority'),
  interval: durationSchema.prefault('10m'),
  setup: commands,
  copy: listOf(ownFile).default([]),
  siblings: listOf(sibling).default([]),
  checks: commands,
  checks_fresh: z.boolean().default(false),
  checks_keep: listOf(ownFile).default([]),
  checks_lock: textSchema.optional(),
  guards: commands,
  sandbox: sandboxSchema,
  caps: z
    .strictObject({
      implementers: count(0).default(2),
      fixers: count(0).default(1),
      reviewers: count(1).default(2),
      open: count(1).default(8),
    })
    .prefault({}),
  limits: z
    .strictObject({
      fix_rounds: count(0).default(3),
      clash_rounds: count(0).default(5),
      check_reruns: count(0).default(1),
      job_timeout: durationSchema.prefault('2h'),
      job_memory: memory.prefault('75%'),
      idle_timeout: durationSchema.prefault('20m'),
      lock_timeout: durationSchema.prefault('6h'),
      ci_timeout: durationSchema.prefault('1h'),
      queue_timeout: durationSchema.prefault('3h'),
      tick_timeout: durationSchema.prefault('5m'),
    })
    .prefault({}),
  merge: z
    .strictObject({
      auto: z.boolean().default(true),
      up_to_date: z.boolean().default(true),
      /** Read it through `trainLength`, which knows its default. */
      train: count(1).optional(),
      stack: count(0).default(8),
      union: listOf(textSchema).default(['CHANGELOG*', '**/CHANGELOG.md']),
      regenerate: z.record(textSchema, commandSchema).default({}),
    })
    .prefault({}),
  review: z
    .strictObject({
      independence: z.enum(['lineage', 'model']).default('lineage'),
      always: z.boolean().default(false),
      bots: listOf(textSchema).default([]),
    })
    .prefault({}),
  acceptance: z.strictObject({ rounds: count(0).default(2) }).prefault({}),
  ...conventionsConfigShape,
  screen: screenSchema,
  audit: auditSchema,
  protected: listOf(textSchema).default(DEFAULT_PROTECTED),
  hardware: z
    .strictObject({
      command: commandSchema,
      timeout: durationSchema.prefault('90m'),
      batch: count(1).default(1),
      paths: listOf(textSchema).optional(),
      skip_paths: listOf(textSchema).default([]),
      // What shells answer when a program is missing or cannot be run.
      unavailable_exits: listOf(count(1)).default([126, 127, 9009]),
      /** The machine-wide lock that is the hardware slot. */
      lock: textSchema.default('gpu'),
      lock_file: textSchema.optional(),
      /** The runner that allocates the hardware, in place of the lock. */
      runner: textSchema.optional(),
    })
    .optional(),
  ...runnersConfigShape,
  ...agentsConfigShape,
  ...operationsConfigShape,
});
