import * as z from 'zod';
import type { Role } from './agent.ts';
import type { Command } from './command.ts';
import { commandSchema, listOf, textSchema } from './config-values.ts';

interface Common {
  model?: string;
  lineage?: string;
  /** The name of the runner that its jobs go to. */
  runner?: string;
}

export type HarnessConfig = Common & ({ kind: 'command'; command: Command } | { kind: 'claude'; command?: Command });

/** The config's keys that concern agents. */
export interface AgentsConfig {
  harnesses: Record<string, HarnessConfig>;
  roles: Partial<Record<Role, string[]>>;
}

const common = { model: textSchema.optional(), lineage: textSchema.optional(), runner: textSchema.optional() };
const route = listOf(textSchema).optional();

export const agentsConfigShape: { [Key in keyof AgentsConfig]-?: z.ZodType<AgentsConfig[Key]> } = {
  harnesses: z.record(
    z.string(),
    z.discriminatedUnion('kind', [
      z.strictObject({ kind: z.literal('command'), command: commandSchema, ...common }),
      z.strictObject({ kind: z.literal('claude'), command: commandSchema.optional(), ...common }),
    ]),
  ),
  roles: z.strictObject({
    implementer: route,
    reviewer: route,
    planner: route,
    diagnoser: route,
    fixer: route,
    rebaser: route,
    critic: route,
  }),
};
