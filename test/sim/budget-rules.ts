// The referee's rules for budgets.
import type { Job } from '../../src/model/job.ts';
import { DAY } from '../../src/model/time.ts';
import { USD_A_RUN } from './fakes/runner.ts';
import type { Fakes } from './referee.ts';

export function budgetRules({ config, now }: Fakes, must: (holds: unknown, otherwise: string) => void) {
  const ended: Array<{ at: number; usd: number }> = [];
  const dayOf = (time: number) => Math.floor(time / DAY);
  /** When the jobs were last looked at, by the time of the plan that followed. */
  const looked = new Map<number, number>();
  let lastLook = 0;
  return {
    jobsObserved: () => void (lastLook = now()),
    planning: () => void looked.set(now(), Math.min(lastLook, looked.get(now()) ?? Infinity)),
    jobEnds: ({ agents }: Job) => void ended.push({ at: now(), usd: agents.length * USD_A_RUN }),
    /** It is judged by what had been spent when the tick that planned it began, a while before it is spawned. */
    jobBegins({ id, agents, started_at }: Job) {
      const limit = config.budget.per_day?.usd;
      if (agents.length === 0 || limit === undefined) return;
      const known = ended.filter(({ at }) => dayOf(at) === dayOf(started_at) && at < looked.get(started_at)!);
      must(known.reduce((sum, { usd }) => sum + usd, 0) < limit, `${id} started with the day's budget spent`);
    },
  };
}
