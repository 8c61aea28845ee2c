import * as z from 'zod';

export const ROLES = [
  'implementer',
  'reviewer',
  'planner',
  'diagnoser',
  'fixer',
  'rebaser',
  'critic',
  'tester',
] as const;
export type Role = (typeof ROLES)[number];

/** The keys of `roles` in the config. An escalation works as an implementer or a fixer. */
export type RouteName = Role | 'escalation';
export const ROUTE_NAMES: readonly RouteName[] = [...ROLES, 'escalation'];

/** Whether the role edits the change. The others only read it. */
export function writes(role: Role): boolean {
  return role === 'implementer' || role === 'fixer' || role === 'rebaser';
}

/** Whether the role may run commands. A tester does so in a checkout that is thrown away. */
export function hasShell(role: Role): boolean {
  return writes(role) || role === 'tester';
}

/** A harness in a role, as routed for one job. */
export type Agent = z.infer<typeof agentSchema>;
export const agentSchema = z.object({
  role: z.enum(ROLES),
  /** The harness's name in the config. */
  alias: z.string(),
  lineage: z.string(),
  model: z.string().optional(),
  /** What a critic looks for. */
  focus: z.string().optional(),
  /** It has the one try that follows spent attempts or rounds. */
  escalated: z.boolean().optional(),
});

/** How much of a subscription's weekly allowance is gone, from 0 to 1. */
export type WeeklyUse = z.infer<typeof weeklyUseSchema>;
export const weeklyUseSchema = z.object({ used: z.number(), resets_at: z.number() });

/** A harness, the hardware rig or a runner could not serve. It costs the task nothing. */
export type Unavailable = z.infer<typeof unavailableSchema>;
export const unavailableSchema = z.object({
  /** What cools down: `harness:<alias>`, `hardware`, `signer`, `setup`, `machine`, `base`, `ci` or `runner:<name>`. */
  subject: z.string(),
  /**
   * `outage`: it reported an error. `crash`: it broke off or fell silent, and did not say why. Either may yet be shown
   * to be one task's doing. `sandbox`: it works once the config lets it reach more.
   */
  cause: z.enum(['limit', 'login', 'outage', 'crash', 'sandbox', 'unknown']),
  detail: z.string(),
  /** The machine's disk was seen to be full or read-only. */
  disk: z.boolean().optional(),
  /** When it said that it would be back, in epoch milliseconds. */
  until: z.number().optional(),
});

/** One run of an agent. Its `model` is the one that answered, where the harness says. Missing figures are unknown. */
export type AgentRun = z.infer<typeof agentRunSchema>;
export const agentRunSchema = agentSchema.extend({
  /** Models that could edit as well: a subagent's, or one that a provider switched from in mid-run. */
  other_models: z.array(z.string()).optional(),
  /** The tools that a writing role called and was not allowed. */
  denied: z.array(z.string()).optional(),
  tokens: z.number().optional(),
  usd: z.number().optional(),
  ms: z.number().optional(),
  /** The harness gave no answer at all. */
  failed: z.boolean().optional(),
  unavailable: unavailableSchema.optional(),
  weekly: weeklyUseSchema.optional(),
});

/** What a program gets in the sandbox, besides its checkout. */
export interface SandboxFolders {
  /** Its /tmp. */
  temp: string;
  writable: string[];
  readable?: string[];
}

/** Why a run is ended before its time, at no cost to its task. Without a `subject`, its harness pauses. */
export type Halt = Omit<Unavailable, 'subject'> & { subject?: string };

export interface SpendLimit {
  /** For a program that reports dollars only at its end, but can keep to a limit itself. */
  usdLeft?: number;
  /** Is told what the run has spent so far, each time that grows. */
  passedBy: (spent: { usd: number; tokens: number }) => Halt | undefined;
}

export interface AgentRequest {
  prompt: string;
  /** The task's worktree for a writing role. For a reading role, a throwaway clone that an adapter may alter. */
  cwd: string;
  /** The owner's checkout: agent files are read from there. */
  root: string;
  folders: SandboxFolders;
  limit?: SpendLimit;
  /** Added to the minimal environment. */
  env: Record<string, string>;
  signal: AbortSignal;
  /** Appends to the job's log, line ends included. Each call counts as activity, also one with no text. */
  log: (text: string) => void;
}

export type AgentEnding = (
  | { status: 'answered'; text: string }
  | { status: 'failed'; reason: string }
  | { status: 'unavailable'; unavailable: Unavailable }
) & {
  /** What the model had said in the run before its final `text`, or before the run broke off. */
  before?: string;
};

export type AgentReply = AgentEnding & {
  run: AgentRun;
  /** The raw input of each tool call that can write, for tracing contamination. */
  toolCalls: string[];
};

export function harnessSubject(alias: string): string {
  return `harness:${alias}`;
}

export function describeAgent({ alias, model }: Agent): string {
  return model === undefined ? alias : `${alias} (${model})`;
}
