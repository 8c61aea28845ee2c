import * as z from 'zod';
import { agentRunSchema, agentSchema, unavailableSchema } from './agent.ts';
import type { Job, JobResult, Outcome, Work } from './job.ts';

/** Evidence names a full commit id, never an abbreviation. */
export const shaSchema: z.ZodString = z.string().regex(/^[0-9a-f]{40}([0-9a-f]{24})?$/);

const sha = shaSchema;
const text = z.string();
const paths = z.array(text);

const work: z.ZodType<Work> = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('implement') }),
  z.object({ kind: z.enum(['verify', 'hardware', 'check-base']), sha, key: text }),
  z.object({ kind: z.literal('review'), sha, fingerprint: text }),
  z.object({ kind: z.literal('update'), sha: sha.optional(), onto: sha, foreign: z.boolean() }),
  z.object({
    kind: z.literal('fix'),
    sha,
    cause: z.enum(['rebase', 'ci', 'review', 'hardware']),
    failure: z.object({
      summary: text,
      job: text.optional(),
      hostedCi: z.boolean().optional(),
      onto: sha.optional(),
      request: text.optional(),
    }),
  }),
  z.object({ kind: z.literal('watch'), digest: text }),
]);

const outcome: z.ZodType<Outcome> = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('done'), head: sha, base: sha, summary: text }),
  z.object({ kind: z.enum(['blocked', 'failed']), reason: text, inSetup: z.boolean().optional() }),
  z.object({ kind: z.literal('updated'), head: sha, base: sha }),
  z.object({ kind: z.literal('conflict'), files: paths }),
  z.object({
    kind: z.literal('checked'),
    pass: z.boolean(),
    checks: z.array(
      z.object({
        source: z.enum(['check', 'proof', 'roadmap']),
        command: text,
        pass: z.boolean(),
        ms: z.number(),
        output: text.optional(),
      }),
    ),
    diff: z
      .object({
        base: sha,
        files: paths,
        deletedTests: paths,
        skips: paths,
        submodules: paths.optional(),
        marked: z.boolean(),
      })
      .optional(),
  }),
  z.object({ kind: z.literal('reviewed'), signedOff: z.boolean(), reason: text }),
  z.object({ kind: z.literal('measured'), pass: z.boolean(), numbers: text, artifacts: text }),
  z.object({ kind: z.literal('unavailable'), unavailable: unavailableSchema, edited: z.boolean() }),
  z.object({ kind: z.enum(['watched', 'cancelled', 'lost']) }),
]);

export const jobResultSchema: z.ZodType<JobResult> = z.object({
  outcome,
  ended_at: z.number(),
  runs: z.array(agentRunSchema),
  contamination: text.optional(),
});

export const jobSchema: z.ZodType<Job> = z.object({
  id: text.regex(/^[\w-]+$/),
  work,
  started_at: z.number(),
  slot: z.number(),
  agents: z.array(agentSchema),
  base: sha,
  runner: text.optional(),
  lease: z.object({ branch: text, until: z.number() }).optional(),
  result: jobResultSchema.optional(),
});
