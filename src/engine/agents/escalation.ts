// Before a task is blocked for spent attempts or rounds, another harness has one try.
import { isIndependent } from '../../config/agents/lineage.ts';
import { agentsFor, aliasesOf, routeOf } from '../../config/agents/routes.ts';
import type { Config } from '../../config/config.ts';
import { type Agent, type Role, writes } from '../../model/agent.ts';
import type { Job } from '../../model/job.ts';
import type { Change } from '../../model/ledger.ts';
import { editorsOf } from './independence.ts';

/** Who may have that try, in order of preference: nobody once it is used, or who would leave no independent reviewer. */
export function escalators(change: Change, config: Config, role: Role = 'fixer'): Agent[] {
  if (change.jobs.slice(change.retryFrom).some(wasEscalation)) return [];
  const editors = editorsOf(change);
  const reviewers = routeOf('reviewer', config);
  return agentsFor(role, config.roles.escalation ?? untriedImplementers(change, config), config)
    .filter((agent) => reviewers.some((reviewer) => isIndependent(reviewer, [...editors, agent], config)))
    .map((agent) => ({ ...agent, escalated: true }));
}

/** A try that was interrupted, or that ended in a question, is still to be had. */
export function wasEscalation({ agents, result }: Job): boolean {
  return (
    agents.some(({ escalated }) => escalated) && ['done', 'unchanged', 'failed'].includes(result?.outcome.kind ?? '')
  );
}

function untriedImplementers({ jobs }: Change, config: Config): string[] {
  const tried = jobs
    .filter(({ result }) => ['done', 'unchanged', 'failed'].includes(result?.outcome.kind ?? ''))
    .flatMap(({ agents }) => agents.filter(({ role }) => writes(role)).map(({ alias }) => alias));
  const listed = aliasesOf('implementer', config);
  const next = listed.findIndex((alias) => tried.includes(alias)) + 1;
  return [...listed.slice(next), ...listed.slice(0, next)].filter((alias) => !tried.includes(alias));
}
