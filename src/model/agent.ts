import * as z from 'zod';

export const ROLES = ['implementer', 'reviewer', 'planner', 'diagnoser', 'fixer', 'rebaser', 'critic'] as const;
export type Role = (typeof ROLES)[number];

/** Whether the role edits the change. The others only read it. */
export function writes(role: Role): boolean {
  return role === 'implementer' || role === 'fixer' || role === 'rebaser';
}

/** A harness in a role, as routed for one job. */
export interface Agent {
  role: Role;
  /** The harness's name in the config. */
  alias: string;
  lineage: string;
  model?: string;
  /** What a critic looks for. */
  focus?: string;
}

/** One run of an agent. Its `model` is the one that answered, where the harness says. Missing figures are unknown. */
export interface AgentRun extends Agent {
  /** Models that could edit as well: a subagent's, or one that a provider switched from in mid-run. */
  other_models?: string[];
  tokens?: number;
  usd?: number;
  ms?: number;
  /** The harness gave no answer at all. */
  failed?: boolean;
  unavailable?: Unavailable;
  weekly?: WeeklyUse;
}

/** How much of a subscription's weekly allowance is gone, from 0 to 1. */
export interface WeeklyUse {
  used: number;
  resets_at: number;
}

/** A harness, the hardware rig or a runner could not serve. It costs the task nothing. */
export interface Unavailable {
  /** What cools down: `harness:<alias>`, `hardware` or `runner:<name>`. */
  subject: string;
  cause: 'limit' | 'login' | 'outage' | 'unknown';
  detail: string;
  /** When it said that it would be back, in epoch milliseconds. */
  until?: number;
}

export interface AgentRequest {
  prompt: string;
  /** The task's worktree for a writing role. For a reading role, a throwaway clone that an adapter may alter. */
  cwd: string;
  /** The owner's checkout: agent files are read from there. */
  root: string;
  /** Added to the minimal environment. */
  env: Record<string, string>;
  signal: AbortSignal;
  /** Appends to the job's log, line ends included. Each call counts as activity, also one with no text. */
  log: (text: string) => void;
}

export type AgentEnding =
  | { status: 'answered'; text: string }
  | { status: 'failed'; reason: string }
  | { status: 'unavailable'; unavailable: Unavailable };

export type AgentReply = AgentEnding & {
  run: AgentRun;
  /** The raw input of each tool call that can write, for tracing contamination. */
  toolCalls: string[];
};

export function harnessSubject(alias: string): string {
  return `harness:${alias}`;
}

const agent = z.object({
  role: z.enum(ROLES),
  alias: z.string(),
  lineage: z.string(),
  model: z.string().optional(),
  focus: z.string().optional(),
});

export const agentSchema: z.ZodType<Agent> = agent;
export const unavailableSchema: z.ZodType<Unavailable> = z.object({
  subject: z.string(),
  cause: z.enum(['limit', 'login', 'outage', 'unknown']),
  detail: z.string(),
  until: z.number().optional(),
});
export const agentRunSchema: z.ZodType<AgentRun> = agent.extend({
  other_models: z.array(z.string()).optional(),
  tokens: z.number().optional(),
  usd: z.number().optional(),
  ms: z.number().optional(),
  failed: z.boolean().optional(),
  unavailable: unavailableSchema.optional(),
  weekly: z.object({ used: z.number(), resets_at: z.number() }).optional(),
});
