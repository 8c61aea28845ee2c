import type { Config } from '../../config/config.ts';
import { harnessNamed } from '../../config/harnesses.ts';
import type { Agent } from '../../model/agent.ts';
import { type Job, runnerSubject, type Work } from '../../model/job.ts';
import type { Change } from '../../model/ledger.ts';
import type { Delay } from '../../model/plan.ts';
import { formatDuration } from '../../model/time.ts';
import { coolingDown } from '../agents/cooldowns.ts';
import { LOST_IN_A_ROW } from '../change/blockers.ts';
import type { Draft } from '../draft.ts';
import { describeJob } from '../explain/job-words.ts';
import { commandLine } from '../owner/command-line.ts';

/** The runner that a job goes to, or nothing for this machine. A job is one process, so its last agent decides. */
export function runnerFor(config: Config, kind: Work['kind'], agents: Agent[] = []): string | undefined {
  if (kind === 'hardware') return config.hardware?.runner;
  if (kind === 'verify' || kind === 'check-base') return config.checks_runner;
  const lead = agents.at(-1);
  return lead && harnessNamed(config, lead.alias)?.runner;
}

/** Why a runner takes no job now. */
export function runnerDelay({ ledger, now }: Draft, runner: string | undefined): Delay | undefined {
  const rest = runner === undefined ? undefined : coolingDown(ledger.allowance, runnerSubject(runner), now);
  return rest && { reason: 'cooldown', detail: `runner ${runner} is unavailable: ${rest.detail}`, until: rest.until };
}

/** An interruption costs a change nothing, so a job that never fits its allocation would be started for ever. */
export function interruptedTooOften(change: Change | undefined): Delay | undefined {
  const last = change?.jobs.slice(change.retryFrom).slice(-LOST_IN_A_ROW).map(interruptionOf) ?? [];
  if (!change || last.length < LOST_IN_A_ROW || last.includes(undefined)) return undefined;
  const detail = `${LOST_IN_A_ROW} jobs in a row were interrupted. The last time, ${last.at(-1)}`;
  return { reason: 'attempts', detail, command: commandLine('retry', change.task) };
}

/**
 * Says which jobs wait in a runner's queue, and why. The front's turn only begins when its job does: stepping aside
 * would let the base move, and send the job to the back of that queue. After `limits.lock_timeout` its clock runs again.
 */
export function noteQueuedJobs(draft: Draft): void {
  const { ledger, now, config } = draft;
  for (const { task, job, reason } of queuedJobs(draft)) {
    if (now - job.started_at > config.limits.lock_timeout) {
      const waited = formatDuration(now - job.started_at);
      const message = `Job ${job.id} has been queued on ${job.runner} for ${waited}: ${reason}`;
      draft.items.push({ task, message, command: 'orchestrator doctor' });
    } else if (ledger.front && ledger.front.task === task) ledger.front.since = now;
  }
}

/** What a running job is doing, or what it waits for. */
export function runningDelay({ jobs }: Draft, job: Job): Delay {
  const seen = jobs.get(job.id);
  const host = seen?.state === 'running' && seen.host !== undefined ? `, on ${seen.host}` : '';
  const where = seen?.state === 'queued' ? `: queued on ${job.runner} (${seen.reason})` : host;
  return { reason: 'running', detail: describeJob(job) + where };
}

function queuedJobs({ ledger, jobs }: Draft): Array<{ task?: string; job: Job; reason: string }> {
  return [{ task: undefined, jobs: ledger.baseJobs }, ...ledger.changes].flatMap((owner) =>
    owner.jobs.flatMap((job) => {
      const seen = jobs.get(job.id);
      return seen?.state === 'queued' ? [{ task: owner.task, job, reason: seen.reason }] : [];
    }),
  );
}

function interruptionOf({ runner, result }: Job): string | undefined {
  if (runner === undefined || result?.outcome.kind !== 'unavailable') return undefined;
  const { subject, cause, detail } = result.outcome.unavailable;
  return subject === runnerSubject(runner) && cause === 'limit' ? detail : undefined;
}
