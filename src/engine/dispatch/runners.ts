import { harnessNamed } from '../../config/agents/harnesses.ts';
import type { Config } from '../../config/config.ts';
import type { Agent } from '../../model/agent.ts';
import { isGateWork, type Job, runnerSubject, type Work } from '../../model/job.ts';
import type { Change } from '../../model/ledger.ts';
import type { Delay } from '../../model/plan.ts';
import { LOST_IN_A_ROW } from '../change/failures/lost-jobs.ts';
import { describeJob } from '../explain/job-words.ts';
import { gateOf } from '../gates/table.ts';
import type { Situation } from '../situation.ts';

/** The runner that a job goes to, or nothing for this machine. A job is one process, so its last agent decides. */
export function runnerFor(config: Config, work: Work, agents: Agent[] = []): string | undefined {
  if (work.kind === 'check-base' || work.kind === 'prove') return config.checks_runner;
  const lead = agents.at(-1);
  if (lead) return harnessNamed(config, lead.alias)?.runner;
  return isGateWork(work) ? gateOf(work).runner?.(config) : undefined;
}

/** An interruption costs a change nothing, so a job that never fits its allocation would be started for ever. */
export function interruptedTooOften(change: Change | undefined): Delay | undefined {
  const last = change?.jobs.slice(change.retryFrom).slice(-LOST_IN_A_ROW).map(interruptionOf) ?? [];
  if (!change || last.length < LOST_IN_A_ROW || last.includes(undefined)) return undefined;
  const detail = `${LOST_IN_A_ROW} jobs in a row were interrupted. The last time, ${last.at(-1)}`;
  return { reason: 'attempts', detail, remedy: { verb: 'retry', task: change.task } };
}

/** What a running job is doing, or what it waits for. */
export function runningDelay({ jobs }: Situation, job: Job): Delay {
  const seen = jobs.get(job.id);
  const host = seen?.state === 'running' && seen.host !== undefined ? `, on ${seen.host}` : '';
  const where = seen?.state === 'queued' ? `: queued on ${job.runner} (${seen.reason})` : host;
  return { reason: 'running', detail: describeJob(job) + where };
}

function interruptionOf({ runner, result }: Job): string | undefined {
  if (runner === undefined || result?.outcome.kind !== 'unavailable') return undefined;
  const { subject, cause, detail } = result.outcome.unavailable;
  return subject === runnerSubject(runner) && cause === 'limit' ? detail : undefined;
}
