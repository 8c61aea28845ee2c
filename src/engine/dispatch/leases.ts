import type { Config } from '../../config/config.ts';
import { harnessNamed } from '../../config/agents/harnesses.ts';
import { lineageOf } from '../../config/agents/lineage.ts';
import type { Job } from '../../model/job.ts';
import type { Change, Ledger } from '../../model/ledger.ts';
import type { Event, Plan } from '../../model/plan.ts';
import { openChange } from '../change/open.ts';
import { factsOf } from '../change/state.ts';
import { newDraft, note } from '../draft.ts';
import { plan } from '../plan.ts';
import { settleJobs } from '../settle/jobs.ts';
import type { World } from '../world.ts';
import { startJob } from './start.ts';

/** An implement job that an outside harness does in a clone of its own. */
export type Lease = Job & Required<Pick<Job, 'lease'>>;

export interface Claim {
  ledger: Ledger;
  events: Event[];
  change: Change;
  job: Lease;
}

/** Leases to an external harness the task that a tick would start next, or says why there is none. */
export function claim(world: World, alias: string): Claim | { reason: string } {
  const planned = plan({ ...world, config: withImplementer(world.config, alias) });
  const offer = offers(world, planned, alias)[0];
  if (!offer) return { reason: whyNone(planned) };

  // Of that plan only the one job is kept: the rest is a tick's to do.
  const draft = newDraft(world);
  settleJobs(draft);
  const { task, title, jobs } = offer;
  const change = draft.ledger.changes.find((open) => open.task === task) ?? openChange(draft, { task, title });
  // No two leases share a branch, so a late push from one that has expired reaches no change.
  const branch = `${change.branch}-lease-${draft.ledger.next_job}`;
  const lease = { branch, until: world.now + world.config.limits.job_timeout };
  const job = Object.assign(startJob(draft, change, { kind: 'implement' }, jobs.at(-1)?.agents), { lease });
  const agents = job.agents.map(({ role, model }) => ({ role, alias, model }));
  note(draft, { kind: 'implement-started', task, job: job.id, message: `leased to ${alias}, on ${branch}`, agents });
  return { ledger: draft.ledger, events: draft.events, change, job };
}

export function isLease(job: Job): job is Lease {
  return job.lease !== undefined;
}

/** With the harness as its only implementer, the planner's own rules decide: readiness, caps, budget and independence. */
function withImplementer(config: Config, alias: string): Config {
  const harness = harnessNamed(config, alias);
  if (harness?.kind !== 'external') throw new Error(`${alias} is not an external harness`);
  const { enabled, model } = harness;
  return {
    ...config,
    harnesses: {
      ...config.harnesses,
      [alias]: { kind: 'command', command: [], enabled, model, lineage: lineageOf(harness) },
    },
    // An outside harness starts from the remote, which has no stack.
    merge: { ...config.merge, stack: 0 },
    roles: { ...config.roles, implementer: [alias], planner: [] },
  };
}

function offers(world: World, { actions, ledger }: Plan, alias: string): Change[] {
  return actions.flatMap((action) => {
    if (action.kind !== 'start' || action.again || action.job.work.kind !== 'implement') return [];
    const change = ledger.changes.find(({ task }) => task === action.task);
    if (!change || action.job.agents[0]?.alias !== alias) return [];
    const recorded = world.ledger.changes.find(({ task }) => task === change.task);
    // Work that an earlier attempt left in a worktree here is out of an outside harness's reach.
    const free = recorded
      ? recorded.branch === change.branch && factsOf(world, recorded).head === undefined
      : change.brief === undefined;
    return free ? [change] : [];
  });
}

function whyNone({ tasks }: Plan): string {
  const ready = tasks.find(({ state }) => state === 'ready') ?? tasks.find(({ state }) => state === 'blocked');
  return ready?.detail === undefined ? 'no task is ready' : `${ready.id}: ${ready.detail}`;
}
