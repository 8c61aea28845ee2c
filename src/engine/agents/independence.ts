import type { Config } from '../../config/config.ts';
import { type Author, inferLineage, isIndependent } from '../../config/agents/lineage.ts';
import { type Agent, writes } from '../../model/agent.ts';
import type { Job } from '../../model/job.ts';
import type { Change } from '../../model/ledger.ts';

/** False if the model that really answered a review had a hand in the change after all. */
export function signOffCounts(review: Job, change: Change, config: Config): boolean {
  const index = change.jobs.findIndex(({ id }) => id === review.id);
  const editors = editorsOf({ ...change, jobs: index < 0 ? change.jobs : change.jobs.slice(0, index) });
  return assignedAndRun(review)
    .filter(({ role }) => role === 'reviewer')
    .every((reviewer) => isIndependent(reviewer, editors, config));
}

/** Every model that may have edited the change: those that were asked, and those that answered. */
export function editorsOf(change: Change | undefined): Author[] {
  const agents = (change?.jobs ?? [])
    .filter(({ result }) => result?.outcome.kind !== 'unavailable' || result.outcome.edited)
    .flatMap(assignedAndRun)
    .filter(({ role }) => writes(role));
  const drafter = change?.adopted?.lineage;
  return [
    ...agents,
    ...(change?.inherited ?? []),
    ...(drafter === undefined ? [] : [{ lineage: drafter.toLowerCase() }]),
  ];
}

function assignedAndRun(job: Job): Agent[] {
  const runs = job.result?.runs ?? [];
  const others = runs.flatMap((run) =>
    (run.other_models ?? []).map((model) => ({ ...run, model, lineage: inferLineage(model) ?? run.lineage })),
  );
  return [...job.agents, ...runs, ...others];
}
