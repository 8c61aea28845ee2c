import { type Agent, type Role, ROLES } from '../../model/agent.ts';
import { type AgentsConfig, harnessNamed, type RoutedRole } from './harnesses.ts';
import { lineageOf, sameModel } from './lineage.ts';
import type { Task } from '../../model/task.ts';

const DEFAULT_HARNESS = 'minimal';
const STAND_INS: Partial<Record<RoutedRole, RoutedRole>> = {
  fixer: 'implementer',
  rebaser: 'implementer',
  diagnoser: 'reviewer',
};

/** The enabled harnesses of a role, in order of preference. */
export function routeOf(role: RoutedRole, config: AgentsConfig): Agent[] {
  return agentsFor(role, aliasesOf(role, config), config);
}

export function aliasesOf(role: RoutedRole, config: AgentsConfig): string[] {
  const [mapped, standIn] = [config.roles[role], STAND_INS[role]];
  if (mapped?.length) return mapped;
  if (standIn) {
    const aliases = aliasesOf(standIn, config);
    // Where only outside harnesses implement, the fixer is the one writer that runs here.
    return aliases.length === 0 && role === 'rebaser' ? aliasesOf('fixer', config) : aliases;
  }
  // Planning and testing are extra steps, so they happen only when asked for.
  return role !== 'planner' && role !== 'tester' && harnessNamed(config, DEFAULT_HARNESS) ? [DEFAULT_HARNESS] : [];
}

/** The external harnesses, if implementing is left to them: no role can name one, so the implementer is unmapped. */
export function soleOutsiders(config: AgentsConfig): Agent[] {
  return aliasesOf('implementer', config).length > 0 ? [] : outsiders(config);
}

/** The enabled external harnesses. */
export function outsiders(config: AgentsConfig): Agent[] {
  return Object.entries(config.harnesses)
    .filter(([, { kind, enabled }]) => kind === 'external' && enabled !== false)
    .map(([alias, harness]) => ({
      role: 'implementer',
      alias,
      lineage: lineageOf(harness) ?? '',
      model: harness.model,
    }));
}

/** The roles that name a harness, or come to it by default. */
export function rolesOf(alias: string, config: AgentsConfig): Role[] {
  return ROLES.filter((role) =>
    role === 'critic'
      ? config.roles.critic?.some(({ harness }) => harness === alias)
      : aliasesOf(role, config).includes(alias) || (role === 'fixer' && config.roles.escalation?.includes(alias)),
  );
}

/** The routes that a task asks for, the most specific first. A fixer or rebaser that has its own route keeps it. */
export function routesAskedBy(task: Task, role: RoutedRole, config: AgentsConfig): Agent[][] {
  if (role !== 'implementer' && config.roles[role]?.length) return [];
  return [task.recommendedModel, task.modelTier, task.role]
    .filter((name) => name !== undefined)
    .map((name) => agentsFor(role, aliasesCalled(name, config), config));
}

export function agentsFor(role: Role, aliases: string[], config: AgentsConfig): Agent[] {
  return aliases.flatMap((alias) => {
    const harness = harnessNamed(config, alias);
    if (harness === undefined || harness.enabled === false || harness.kind === 'external') return [];
    const lineage = lineageOf(harness);
    return lineage === undefined ? [] : [{ role, alias, lineage, ...(harness.model && { model: harness.model }) }];
  });
}

/** A tier, else an alias, else the harnesses that have this model. */
function aliasesCalled(name: string, { tiers, harnesses }: AgentsConfig): string[] {
  const isName = (key: string): boolean => key.toLowerCase() === name.toLowerCase();
  const tier = Object.entries(tiers).find(([key]) => isName(key));
  if (tier) return tier[1];
  const aliases = Object.keys(harnesses);
  const named = aliases.filter(isName);
  return named.length > 0 ? named : aliases.filter((alias) => sameModel(harnesses[alias]?.model ?? '', name));
}
