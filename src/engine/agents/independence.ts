import { type Agent, writes } from '../../model/agent.ts';
import type { Config } from '../../config/location.ts';
import type { Job } from '../../model/job.ts';
import type { Change } from '../../model/ledger.ts';
import { inferLineage, sameModel } from '../../config/lineage.ts';

export type Author = Pick<Agent, 'lineage' | 'model'>;

/** False if the model that really answered a review had a hand in the change after all. */
export function signOffCounts(review: Job, change: Change, config: Config): boolean {
  const index = change.jobs.findIndex(({ id }) => id === review.id);
  const editors = editorsOf({ ...change, jobs: index < 0 ? change.jobs : change.jobs.slice(0, index) });
  return castAndRuns(review)
    .filter(({ role }) => role === 'reviewer')
    .every((reviewer) => isIndependent(reviewer, editors, config));
}

/** Every model that may have edited the change: those that were asked, and those that answered. */
export function editorsOf(change: Change | undefined): Author[] {
  const agents = (change?.jobs ?? [])
    .filter(({ result }) => result?.outcome.kind !== 'unavailable' || result.outcome.edited)
    .flatMap(castAndRuns)
    .filter(({ role }) => writes(role));
  const drafter = change?.adopted?.lineage;
  return drafter === undefined ? agents : [...agents, { lineage: drafter.toLowerCase() }];
}

export function isIndependent(reviewer: Author, editors: Author[], config: Config): boolean {
  return editors.every((editor) => {
    if (editor.lineage !== reviewer.lineage) return !isOneKnownModel(editor, reviewer);
    // A model that is not named may be the same one.
    if (editor.model === undefined || reviewer.model === undefined) return false;
    return config.review.independence === 'model' && !sameModel(editor.model, reviewer.model);
  });
}

/** Stating two lineages for a model does not make two of it. A name such as `default` may well mean two. */
function isOneKnownModel({ model: one = '' }: Author, { model: other = '' }: Author): boolean {
  return inferLineage(one) !== undefined && inferLineage(one) === inferLineage(other) && sameModel(one, other);
}

function castAndRuns(job: Job): Agent[] {
  const runs = job.result?.runs ?? [];
  const others = runs.flatMap((run) =>
    (run.other_models ?? []).map((model) => ({ ...run, model, lineage: inferLineage(model) ?? run.lineage })),
  );
  return [...job.agents, ...runs, ...others];
}
