// Nothing announces a check that is yet to come, and an App can be half a minute ahead of the tests.
import type { Appeared, Ci, Pull } from '../../model/forge.ts';
import type { Change } from '../../model/ledger.ts';
import { MINUTE } from '../../model/time.ts';
import type { CiPlan } from '../../model/workflows.ts';
import { type Evidence, latest } from './evidence.ts';

/** Beside another CI service, the workflows may be switched off, or be a mirror's. They get this long to show. */
const WORKFLOWS_START = 5 * MINUTE;

/** A pull request's CI, held to what should appear there. Checks that are required by name are awaited already. */
export function expectedCi(change: Change, { ci }: Pull, now: number): Ci {
  const plan = ciPlanOf(change);
  const { appeared, state } = ci;
  if (!appeared || (state !== 'pass' && state !== 'silent')) return ci;
  const awaitsWorkflows = !plan?.others || now < (change.pushed?.at ?? 0) + WORKFLOWS_START;
  const promised = (plan?.workflows ?? [])
    .filter((workflow) => awaitsWorkflows && workflow.promised)
    .filter((workflow) => !appeared.some((check) => workflowOf(check, plan) === workflow))
    .flatMap(({ names }) => names.slice(0, 1));
  const earlier = earlierChecks(change, plan).filter((name) => !appeared.some((check) => check.name === name));
  const absent = [...promised, ...earlier];
  if (absent.length > 0) return state === 'pass' ? { ...ci, state: 'pending', checks: absent, absent: true } : ci;
  return state === 'silent' && isLeftOutOfCi(change) ? { ...ci, state: 'off' } : ci;
}

/** The checks that a change's heads have had so far. One of a workflow whose triggers are read is left to what those promise. */
export function checksSeen(change: Change, pull: Pull): Change['ci_seen'] {
  const plan = ciPlanOf(change);
  // Until the push, the forge shows the checks of an earlier head, which may have had other settings.
  const work = lastVerified(change)?.job.work;
  if (!pull.ci.appeared || work?.kind !== 'verify' || work.sha !== pull.head) return change.ci_seen;
  const names = pull.ci.appeared.filter((check) => check.byName || !workflowOf(check, plan)).map(({ name }) => name);
  const checks = [...new Set([...earlierChecks(change, plan), ...names])];
  return checks.length > 0 ? { key: plan?.key, checks } : undefined;
}

/** Whether the repository's own filters give this change no CI at all. */
export function isLeftOutOfCi(change: Change): boolean {
  const plan = ciPlanOf(change);
  return plan !== undefined && plan.leftOut && !plan.others;
}

/** They are forgotten when the CI's settings change, since a check may have been renamed or removed. */
function earlierChecks({ ci_seen }: Change, plan: CiPlan | undefined): string[] {
  return ci_seen && ci_seen.key === plan?.key ? ci_seen.checks : [];
}

function workflowOf({ name, workflow }: Appeared, plan: CiPlan | undefined): CiPlan['workflows'][number] | undefined {
  const { workflows = [] } = plan ?? {};
  if (workflow === undefined) return undefined;
  return workflows.find(({ names }) => names.includes(workflow)) ?? workflows.find(({ jobs }) => jobs.includes(name));
}

function ciPlanOf(change: Change): CiPlan | undefined {
  return lastVerified(change)?.diff?.ci;
}

function lastVerified(change: Change): Evidence<'checked'> | undefined {
  return latest(change, 'checked', (work) => work.kind === 'verify' && !work.candidate);
}
