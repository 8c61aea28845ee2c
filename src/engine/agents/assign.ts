import { harnessNamed, type RoutedRole } from '../../config/agents/harnesses.ts';
import { isIndependent } from '../../config/agents/lineage.ts';
import { agentsFor, routeOf, routesAskedBy, soleOutsiders } from '../../config/agents/routes.ts';
import type { Config } from '../../config/config.ts';
import { type Agent, harnessSubject, writes } from '../../model/agent.ts';
import { runnerSubject } from '../../model/job.ts';
import type { Change } from '../../model/ledger.ts';
import type { Delay } from '../../model/plan.ts';
import type { Task } from '../../model/task.ts';
import { isPaused, troubleWith } from '../../model/trouble.ts';
import { coolingDown } from '../troubles.ts';
import { budgetDelay, ceilingDelay, dayDelay } from './budget.ts';
import type { AgentContext } from '../situation.ts';
import { escalators } from './escalation.ts';
import { editorsOf, signOffCounts } from './independence.ts';
import { localTime } from './local-time.ts';

/** `mend` is a fix whose cause is known. */
export type Purpose = 'implement' | 'review' | 'fix' | 'mend' | 'rebase';

/** The agents of a job, in the order in which they run, or why it cannot start now. */
export function assignAgents(
  purpose: Purpose,
  task: Task,
  change: Change | undefined,
  context: AgentContext,
  escalated = false,
): Agent[] | Delay {
  const overBudget = budgetDelay(task, change, context);
  if (overBudget) return overBudget;

  const agents = purpose === 'review' ? criticsAtHand(context) : [];
  for (const role of rolesFor(purpose, context.config)) {
    const candidates =
      escalated && change && writes(role)
        ? escalators(change, context.config, role)
        : candidatesFor(role, task, change, context.config);
    const agent = candidates.find((candidate) => delayOf(candidate, context) === undefined);
    if (agent === undefined) return soonest(candidates, context) ?? noHarness(role, task, change, context.config);
    agents.push(agent);
  }
  return agents;
}

/** The reviewer of a tester's findings, which is another model wherever one is routed, and then the tester. */
export function assignTesters(context: AgentContext): Agent[] | Delay {
  const first = (role: RoutedRole, route: Agent[]): Agent | Delay =>
    route.find((agent) => delayOf(agent, context) === undefined) ??
    soonest(route, context) ?? { reason: 'no-harness', detail: `no ${role} is enabled` };
  const tester = dayDelay(context) ?? first('tester', routeOf('tester', context.config));
  if ('reason' in tester) return tester;
  const reviewers = routeOf('reviewer', context.config);
  const others = reviewers.filter((agent) => isIndependent(agent, [tester], context.config));
  const reviewer = first('reviewer', others.length > 0 ? others : reviewers);
  return 'reason' in reviewer ? reviewer : [reviewer, tester];
}

function rolesFor(purpose: Purpose, config: Config): RoutedRole[] {
  if (purpose === 'review') return ['reviewer'];
  if (purpose === 'rebase') return ['rebaser'];
  if (purpose === 'mend') return ['fixer'];
  if (purpose === 'fix') return ['diagnoser', 'fixer'];
  return routeOf('planner', config).length > 0 ? ['planner', 'implementer'] : ['implementer'];
}

function candidatesFor(role: RoutedRole, task: Task, change: Change | undefined, config: Config): Agent[] {
  if (role === 'planner' || role === 'diagnoser') return routeOf(role, config);
  const editors = editorsOf(change);
  const reviewers = routeOf('reviewer', config).filter((reviewer) => isIndependent(reviewer, editors, config));
  if (role === 'reviewer') return reviewers.filter(({ alias }) => !answeredAsAnEditor(alias, change, config));

  const reviewable = (writer: Agent): boolean =>
    reviewers.some((reviewer) => isIndependent(reviewer, [writer], config));
  const routes = [...routesAskedBy(task, role, config), routeOf(role, config)];
  return routes.map((route) => route.filter(reviewable)).find((route) => route.length > 0) ?? [];
}

/** A provider that has rerouted one review to an author's model would do so again. `retry` gives it another chance. */
function answeredAsAnEditor(alias: string, change: Change | undefined, config: Config): boolean {
  if (!change) return false;
  const isThatReviewer = (agent: Agent): boolean => agent.role === 'reviewer' && agent.alias === alias;
  const reviews = change.jobs.slice(change.retryFrom).filter(({ agents }) => agents.some(isThatReviewer));
  return reviews.some((job) => !signOffCounts(job, change, config));
}

function criticsAtHand(context: AgentContext): Agent[] {
  return (context.config.roles.critic ?? [])
    .flatMap(({ harness, focus }) =>
      agentsFor('critic', [harness], context.config).map((agent) => ({ ...agent, focus })),
    )
    .filter((critic) => delayOf(critic, context) === undefined);
}

function delayOf({ alias }: Agent, context: AgentContext): Delay | undefined {
  const { ledger, now, utcOffset } = context;
  const runner = harnessNamed(context.config, alias)?.runner;
  const away = runner === undefined ? undefined : coolingDown(ledger, runnerSubject(runner), now);
  if (away) return { reason: 'cooldown', detail: `runner ${runner} is unavailable: ${away.detail}`, until: away.until };

  const ceiling = ceilingDelay(alias, context);
  const cooldown = troubleWith(ledger, 'job', harnessSubject(alias));
  if (ceiling || cooldown === undefined) return ceiling;

  const { until, at, detail } = cooldown;
  if (isPaused(cooldown, now)) {
    return {
      reason: 'cooldown',
      detail: `harness ${alias} rests until ${localTime(until, utcOffset)}: ${detail}`,
      until,
    };
  }
  const probing = ledger.changes.some(({ jobs }) =>
    jobs.some((job) => !job.result && job.started_at >= at && job.agents.some((agent) => agent.alias === alias)),
  );
  return probing
    ? { reason: 'cooldown', detail: `one job is finding out whether harness ${alias} is back` }
    : undefined;
}

/** A delay with no end is a probe, which may end at any moment. */
function soonest(candidates: Agent[], context: AgentContext): Delay | undefined {
  return candidates
    .flatMap((candidate) => delayOf(candidate, context) ?? [])
    .toSorted((a, b) => (a.until ?? 0) - (b.until ?? 0))[0];
}

function noHarness(role: RoutedRole, task: Task, change: Change | undefined, config: Config): Delay {
  if (role === 'implementer' && soleOutsiders(config).length > 0) {
    return { reason: 'no-harness', detail: 'waiting for an outside harness to claim it' };
  }
  if (routeOf(role, config).length === 0) return { reason: 'no-harness', detail: `no ${role} is enabled` };
  const lineages = [...new Set(editorsOf(change).map(({ lineage }) => lineage))].join(', ');
  const cause =
    role === 'reviewer'
      ? `no reviewer is independent of the models that edited it (${lineages})`
      : `any ${role} would leave it without an independent reviewer`;
  return {
    reason: 'no-harness',
    detail: `${cause}; add a harness of another family to roles.reviewer`,
    remedy: { verb: 'retry', task: task.id },
  };
}
