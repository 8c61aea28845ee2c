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
  tokens?: number;
  usd?: number;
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

const agent = z.object({
  role: z.enum(ROLES),
  alias: z.string(),
  lineage: z.string(),
  model: z.string().optional(),
  focus: z.string().optional(),
});

export const agentSchema: z.ZodType<Agent> = agent;
export const agentRunSchema: z.ZodType<AgentRun> = agent.extend({
  tokens: z.number().optional(),
  usd: z.number().optional(),
});
export const unavailableSchema: z.ZodType<Unavailable> = z.object({
  subject: z.string(),
  cause: z.enum(['limit', 'login', 'outage', 'unknown']),
  detail: z.string(),
  until: z.number().optional(),
});
