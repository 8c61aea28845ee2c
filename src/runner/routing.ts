import type { Job } from '../model/job.ts';
import type { Runner } from '../engine/ports.ts';
import { localRunner } from './local.ts';

/**
 * Hands each job to the runner that has it. That is told from the job alone, since `stop` must work without a config,
 * and a job must be found again after its runner has left the config.
 */
export function routingRunner(root: string): Runner {
  const local = Promise.resolve(localRunner(root));
  let slurm: Promise<Runner> | undefined;
  const runnerOf = ({ runner }: Job): Promise<Runner> => {
    if (runner === undefined) return local;
    return (slurm ??= import('./slurm/runner.ts').then(({ slurmRunner }) => slurmRunner(root)));
  };
  return {
    async observe(jobs) {
      const seen = [...new Set(jobs.map(runnerOf))].map(async (runner) => [
        ...(await (await runner).observe(jobs.filter((job) => runnerOf(job) === runner))),
      ]);
      return new Map((await Promise.all(seen)).flat());
    },
    start: async (spec) => (await runnerOf(spec.job)).start(spec),
    end: async (job, as) => (await runnerOf(job)).end(job, as),
  };
}
