import * as z from 'zod';
import { agentRunSchema } from './agent.ts';
import { allowanceSchema } from './allowance.ts';
import { jobSchema, shaSchema as sha } from './job-schema.ts';
import type { Change, Finished, Ledger } from './ledger.ts';

const text = z.string();
const time = z.number();
const rerun = z.object({ sha, attempt: text, at: time });
const snag = z.object({
  kind: z.enum(['failed', 'refused', 'conflict']),
  message: text,
  sha: sha.optional(),
  count: z.number(),
  at: time,
});
const named = { task: text, title: text, pr: z.number().optional(), url: text.optional(), repairs: sha.optional() };

const changeSchema: z.ZodType<Change> = z.object({
  ...named,
  file: text.optional(),
  plan: text.optional(),
  brief: text.optional(),
  adopted: z.object({ branch: text, lineage: text.optional() }).optional(),
  branch: text,
  worktree: text,
  started_at: time,
  base: sha,
  jobs: z.array(jobSchema),
  forgiven: z.number(),
  approved: z.array(sha),
  publishing: z.boolean().optional(),
  pushed: z.object({ sha, at: time }).optional(),
  shown: text.optional(),
  rerun: rerun.optional(),
  queued_at: time.optional(),
  merging: sha.optional(),
  merged: z.object({ head: sha, commit: sha.optional(), at: time }).optional(),
  snag: snag.optional(),
});

const finished: z.ZodType<Finished> = z.object({
  ...named,
  end: z.enum(['merged', 'dropped']),
  at: time,
  head: sha.optional(),
  commit: sha.optional(),
  evidence: z.array(text),
  runs: z.array(agentRunSchema),
  released: z.boolean().optional(),
  leftover: z.object({ branch: text, worktree: text, snag: snag.optional() }).optional(),
});

export const ledgerSchema: z.ZodType<Ledger> = z.object({
  version: z.literal(1),
  mode: z.enum(['running', 'paused', 'draining']),
  next_job: z.int(),
  next_change: z.int(),
  changes: z.array(changeSchema),
  finished: z.array(finished),
  chores: z.array(jobSchema),
  decisions: z.array(
    z.object({
      task: text,
      held: z.boolean().optional(),
      cancelled: z.boolean().optional(),
      title: text.optional(),
      notes: z.array(text),
    }),
  ),
  front: z.object({ task: text, since: time, updates: z.number() }).optional(),
  base: z.object({
    first: sha.optional(),
    checks: text.optional(),
    green: z.array(sha),
    red: z.array(sha),
    rerun: rerun.optional(),
  }),
  allowance: allowanceSchema,
  contamination: z.object({ task: text, job: text, detail: text }).optional(),
  recovered: text.optional(),
  forge_not_before: time.optional(),
});
