import { appendFile, mkdir } from 'node:fs/promises';
import { isLease, type Lease } from '../engine/dispatch/leases.ts';
import type { AgentRun } from '../model/agent.ts';
import type { JobResult, Outcome } from '../model/job.ts';
import type { Clock, Runner } from '../engine/ports.ts';
import { jobFolder, writeResult, writeSpec } from '../store/job-folder.ts';
import { readResult } from '../store/job-result.ts';

/** Adds leases to a runner. A lease has a job's folder but no process: it runs until it has a result or expires. */
export function withLeases(runner: Runner, root: string, clock: Clock): Runner {
  return {
    async observe(jobs) {
      const states = await runner.observe(jobs.filter((job) => !isLease(job)));
      for (const job of jobs.filter(isLease)) {
        const result = await leaseResult(root, job, clock.now());
        states.set(job.id, result ? { state: 'finished', result } : { state: 'running' });
      }
      return states;
    },
    async start(spec) {
      const { job } = spec;
      if (!isLease(job)) return runner.start(spec);
      const folder = jobFolder(root, job.id);
      const { branch, until } = job.lease;
      await writeSpec(folder, spec);
      await appendFile(
        folder.log,
        `Leased to ${job.agents[0]?.alias} until ${new Date(until).toISOString()}, on ${branch}.\n`,
      );
    },
    end: (job, as) => (isLease(job) ? endLease(root, job, { kind: as }, clock.now()) : runner.end(job, as)),
  };
}

/** An expiry is a failed attempt, as a timeout is here, so a harness that only ever claims cannot hold a task for ever. */
export async function leaseResult(root: string, job: Lease, now: number): Promise<JobResult | undefined> {
  const result = await readResult(jobFolder(root, job.id));
  const { branch, until } = job.lease;
  if (result || now < until) return result;
  const reason = `the lease to ${job.agents[0]?.alias} expired. Anything that it pushed is still on ${branch}`;
  return { outcome: { kind: 'failed', reason }, ended_at: until, runs: job.agents };
}

export async function endLease(
  root: string,
  job: Lease,
  outcome: Outcome,
  now: number,
  spend: Pick<AgentRun, 'tokens' | 'usd'> = {},
): Promise<void> {
  const folder = jobFolder(root, job.id);
  const runs = job.agents.map((agent) => ({ ...agent, ...spend, ms: now - job.started_at }));
  await mkdir(folder.path, { recursive: true });
  await writeResult(folder, { outcome, ended_at: now, runs });
}
