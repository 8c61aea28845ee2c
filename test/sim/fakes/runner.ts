import type { JobSpec } from '../../../src/engine/dispatch/job-spec.ts';
import type { Runner } from '../../../src/engine/ports.ts';
import type { JobResult, JobState, Outcome } from '../../../src/model/job.ts';

/** A job's processes, from its start until the last of them is gone. */
export interface Process {
  spec: JobSpec;
  ends: number;
  /** Its supervisor is dead. What that started goes on until a tick ends it. */
  orphaned: boolean;
}

export interface Worker {
  /** Returns how long the job will take. */
  begin(spec: JobSpec): number;
  finish(spec: JobSpec): Outcome;
}

export const USD_A_RUN = 1;

export type FakeRunner = ReturnType<typeof fakeRunner>;

export function fakeRunner(now: () => number, worker: Worker) {
  const live = new Map<string, Process>();
  const results = new Map<string, JobResult>();

  function stateOf(id: string): JobState {
    if (results.has(id)) return { state: 'finished', result: results.get(id)! };
    if (!live.has(id)) return { state: 'unstarted' };
    return { state: live.get(id)!.orphaned ? 'abandoned' : 'running' };
  }

  function conclude(id: string, outcome: Outcome) {
    const runs = live.get(id)?.spec.job.agents.map((agent) => ({ ...agent, usd: USD_A_RUN })) ?? [];
    live.delete(id);
    if (!results.has(id)) results.set(id, { outcome, ended_at: now(), runs: outcome.kind === 'lost' ? [] : runs });
  }

  const port: Runner = {
    observe: async (jobs) => new Map(jobs.map(({ id }) => [id, stateOf(id)])),
    async start(spec) {
      if (stateOf(spec.job.id).state !== 'unstarted') return;
      live.set(spec.job.id, { spec, ends: now() + worker.begin(spec), orphaned: false });
    },
    end: async ({ id }, as) => conclude(id, { kind: as }),
  };
  return {
    port,
    live,
    stateOf,
    nextEnd: () => Math.min(...[...live.values()].map(({ ends }) => ends)),
    /** Lets each job whose time has come do its work. True if one of them left a result, and so wakes a tick. */
    finishDue() {
      const before = results.size;
      for (const [id, process] of live) {
        if (process.ends > now()) continue;
        const outcome = worker.finish(process.spec);
        if (process.orphaned) process.ends = Infinity;
        else conclude(id, outcome);
      }
      return results.size > before;
    },
  };
}
