import type { Agent } from '../../model/agent.ts';
import { didYouMean } from '../../model/text/suggest.ts';
import { someOf } from '../../model/text/text.ts';
import type { Config } from '../config.ts';
import { aliasFault, harnessNamed, type RoutedRole } from './harnesses.ts';
import { isIndependent, lineageOf } from './lineage.ts';
import type { ConfigIssue } from '../location.ts';
import { aliasesOf, routeOf, soleOutsiders } from './routes.ts';

const NEEDED: RoutedRole[] = ['implementer', 'reviewer', 'fixer', 'rebaser', 'diagnoser'];

/** Faults in harnesses and their routing. Later stages would only repeat an earlier one's, so one stage is reported. */
export function agentsConfigIssues(config: Config): ConfigIssue[] {
  for (const stage of [harnessIssues, referenceIssues, emptyRoleIssues, independenceIssues]) {
    const issues = stage(config);
    if (issues.length > 0) return issues;
  }
  return [];
}

function harnessIssues({ harnesses }: Config): ConfigIssue[] {
  return Object.entries(harnesses).flatMap(([alias, harness]) => {
    const path = ['harnesses', alias];
    const misnamed = aliasFault(alias);
    if (misnamed !== undefined) return [{ path, message: misnamed }];
    if (harness.kind === 'minimal' && harness.model === undefined) {
      return [{ path, message: `harnesses.${alias} names no model.\nSet model to one that its endpoint serves.` }];
    }
    if (lineageOf(harness) !== undefined) return [];
    const cause =
      harness.model === undefined ? 'names no model' : `has a model of no known family ("${harness.model}")`;
    const remedy = 'State its lineage, such as lineage: qwen, so that an independent reviewer can be chosen.';
    return [{ path, message: `harnesses.${alias} ${cause}.\n${remedy}` }];
  });
}

function referenceIssues(config: Config): ConfigIssue[] {
  const { critic = [], ...roles } = config.roles;
  const lists = [
    ...Object.entries(roles).map(([role, aliases]) => ({ path: ['roles', role], aliases })),
    { path: ['roles', 'critic'], aliases: critic.map(({ harness }) => harness) },
    ...Object.entries(config.tiers).map(([tier, aliases]) => ({ path: ['tiers', tier], aliases })),
  ];
  return lists.flatMap(({ path, aliases }) =>
    aliases.flatMap((alias) => {
      const fault = referenceFault(alias, config);
      return fault === undefined ? [] : [{ path, message: `${path.join('.')} names "${alias}", ${fault}` }];
    }),
  );
}

function referenceFault(alias: string, config: Config): string | undefined {
  const harness = harnessNamed(config, alias);
  if (harness?.kind === 'external')
    return 'an external harness, which claims its own work.\nName another harness. With no roles.implementer, only external harnesses implement.';
  if (harness) return undefined;
  const known = Object.keys(config.harnesses);
  if (known.length === 0) return 'but there are no harnesses.\nAdd it under harnesses.';
  const remedy = didYouMean(alias, known).trim() || `Add it under harnesses, or name one of ${someOf(known, 6)}.`;
  return `which is not a harness.\n${remedy}`;
}

function emptyRoleIssues(config: Config): ConfigIssue[] {
  const role = NEEDED.find((needed) => agentsIn(needed, config).length === 0);
  if (role === undefined) return [];
  const aliases = aliasesOf(role, config);
  const message =
    aliases.length === 0
      ? `roles.${role} is missing.\nName a harness there, or run: orchestrator harness route ${role} <harness>`
      : `roles.${role} has no enabled harness.\nEnable ${someOf(aliases)}, or add another harness to the role.`;
  return [{ path: ['roles', role], message }];
}

/** Some reviewer must be left once an implementer, and then a fixer or a rebaser, has edited a change. */
function independenceIssues(config: Config): ConfigIssue[] {
  const reviewers = routeOf('reviewer', config);
  const implementers = agentsIn('implementer', config);
  for (const role of ['implementer', 'fixer', 'rebaser'] as const) {
    const teams = implementers.flatMap((first) => agentsIn(role, config).map((second) => [first, second]));
    if (teams.some((team) => reviewers.some((reviewer) => isIndependent(reviewer, team, config)))) continue;
    const [reviewer] = reviewers;
    const writer = reviewer && teams[0]?.find((agent) => !isIndependent(reviewer, [agent], config));
    if (writer) return [{ path: ['roles', 'reviewer'], message: clash(reviewer, writer, config) }];
  }
  return [];
}

function agentsIn(role: RoutedRole, config: Config): Agent[] {
  return [...routeOf(role, config), ...(role === 'implementer' ? soleOutsiders(config) : [])];
}

function clash(reviewer: Agent, writer: Agent, config: Config): string {
  const pair = `roles.reviewer "${reviewer.alias}" and roles.${writer.role} "${writer.alias}"`;
  if (config.review.independence === 'lineage' && reviewer.lineage === writer.lineage) {
    const remedy = 'Route the reviewer to another family, or set review.independence: model.';
    return `${pair} are both ${writer.lineage} models.\n${remedy}`;
  }
  return reviewer.model === undefined || writer.model === undefined
    ? `${pair} may be the same ${writer.lineage} model.\nGive each harness its own model, or route the reviewer to another family.`
    : `${pair} are the same model, ${writer.model}.\nRoute the reviewer to another model.`;
}
