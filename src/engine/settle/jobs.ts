import { harnessNamed } from '../../config/agents/harnesses.ts';
import type { Job, JobResult } from '../../model/job.ts';
import type { Change } from '../../model/ledger.ts';
import { PLAN_REVIEW } from '../../model/plan-review.ts';
import type { Need } from '../../model/plan.ts';
import { formatDuration, MINUTE } from '../../model/time.ts';
import { noteJobEnded } from '../agents/note-job-ended.ts';
import { hasPassed } from '../base/runs.ts';
import { attributed } from '../blame.ts';
import { listedTask } from '../change/state.ts';
import { endJob, runningJobs } from '../dispatch/jobs.ts';
import { settleAcceptance } from '../done/acceptance.ts';
import { noteDispute } from '../done/fixes.ts';
import { settleProofs } from '../done/proofs.ts';
import { type Draft, note } from '../draft.ts';
import { describeOutcome } from '../explain/job-words.ts';
import { settlePlanReview } from '../plan-review/record.ts';
import { collectProposals } from '../proposals/collect.ts';
import { behindForge, halt } from '../situation.ts';
import { doubtFailure, noteFlake, noteOutageOver } from './flakes.ts';

/** How long a recorded job may fail to spawn before it is given up. */
const SPAWN_TIMEOUT = 30 * MINUTE;

export type Settled =
  | 'changes'
  | 'base'
  | 'baseJobs'
  | 'plan_review'
  | 'flakes'
  | 'allowance'
  | 'troubles'
  | 'contamination'
  | 'done'
  | 'decisions'
  | 'proposals';

/** Moves the results of finished jobs into the ledger, and deals with jobs that a dying process left behind. */
export function settleJobs(draft: Draft<Settled>): void {
  for (const owned of runningJobs(draft.ledger)) {
    const { job, change } = owned;
    const seen = draft.jobs.get(job.id);
    if (seen?.state === 'finished') settleJob(draft, job, change, seen.result);
    else if (seen?.state === 'abandoned') endJob(draft, owned, 'lost');
    // The holder of a lease could not hand it in once its harness has been deleted.
    else if (job.lease && !harnessNamed(draft.config, job.agents[0]?.alias ?? '')) endJob(draft, owned, 'cancelled');
    else if (seen?.state === 'unstarted') {
      if (halt(draft) || draft.now - job.started_at > SPAWN_TIMEOUT) endJob(draft, owned, 'lost');
      else draft.actions.push({ kind: 'start', task: change?.task, job, again: true });
    } else if (seen?.state === 'unknown') {
      const message = `The state of job ${job.id} cannot be read: ${seen.reason}`;
      draft.items.push({ task: change?.task, message, remedy: { verb: 'doctor' } });
    } else if (seen?.state === 'running' && seen.survivors) {
      draft.items.push({ task: change?.task, job: job.id, ...survivorsItem(job, seen.survivors, seen.host) });
    } else if (seen?.state === 'queued' && draft.now - job.started_at > draft.config.limits.lock_timeout) {
      const waited = formatDuration(draft.now - job.started_at);
      const message = `Job ${job.id} has been queued on ${job.runner} for ${waited}: ${seen.reason}`;
      draft.items.push({ task: change?.task, message, remedy: { verb: 'doctor' } });
    }
  }
}

function survivorsItem({ id }: Job, pids: number[], host: string | undefined): Need {
  return {
    message:
      `Job ${id} keeps its slot, since ${pids.length} of its processes could not be killed${host ? ` on ${host}` : ''}. ` +
      "End what is another user's as that user. What hangs on a device or a mount may need a restart",
    remedy: { verb: 'shell', line: `ps -f -p ${pids.join(',')}` },
  };
}

/** The other jobs of a stacked change take its start for the base. */
function namesRealBase({ work, start }: Job): boolean {
  return 'on' in work && work.on ? work.kind === 'update' : start === undefined;
}

function settleJob(draft: Draft<Settled>, job: Job, change: Change | undefined, reported: JobResult): void {
  const { ledger } = draft;
  const result = attributed(ledger, change, job, reported);
  const { outcome, contamination, runs } = result;
  const task = job.work.kind === PLAN_REVIEW ? PLAN_REVIEW : change?.task;
  job.result = result;
  noteJobEnded(ledger, job, draft);
  if (change && (outcome.kind === 'done' || outcome.kind === 'updated') && namesRealBase(job))
    change.base = outcome.base;
  if (hasPassed(job) && job.work.kind === 'check-base')
    ledger.base.passed_at = Math.max(ledger.base.passed_at ?? 0, job.started_at);
  if (contamination !== undefined) {
    ledger.contamination ??= { task: task ?? 'acceptance', job: job.id, detail: contamination };
  }
  if (job.work.kind === 'watch') return;
  const agents = runs.map(({ role, alias, model }) => ({ role, alias, model }));
  const kind = `${job.work.kind}-ended`;
  note(draft, { kind, task, job: job.id, message: describeOutcome(outcome), agents });
  noteOutageOver(draft, job);
  noteFlake(draft, job, change);
  if (change) collectProposals(draft, job, change.task);
  if (change) doubtFailure(draft, job, change);
  if (change) noteDispute(draft, job, change.task);
  settleProofs(draft, job);
  settleAcceptance(draft, job);
  settlePlanReview(draft, job);
}

/** Ends each agent whose task has been reworded, or closed in its tracker. Its work stays in its folder. */
export function endOutdatedJobs(draft: Draft): void {
  if (halt(draft) || behindForge(draft)) return;
  for (const { job, change } of runningJobs(draft.ledger)) {
    if (!change || change.merged || change.brief !== undefined || job.agents.length === 0) continue;
    const task = listedTask(draft, change);
    const closed = change.tracker !== undefined && task?.status !== 'open';
    const reworded = task?.status === 'open' && !job.lease && (job.wording ?? task.fingerprint) !== task.fingerprint;
    if (!closed && !reworded) continue;
    endJob(draft, { job, change }, 'cancelled');
    const message = closed
      ? 'it is no longer open in its tracker, so its agent was stopped'
      : 'it was reworded, so its agent starts again with the new words';
    note(draft, { kind: closed ? 'withdrawn' : 'reworded', task: change.task, message });
  }
}
