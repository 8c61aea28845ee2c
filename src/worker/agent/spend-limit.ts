import { appendFileSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Config } from '../../config/config.ts';
import { dayExcess, type Spent, type SpentSoFar, taskExcess } from '../../engine/agents/budget.ts';
import { localDay } from '../../engine/agents/local-time.ts';
import { totalOf } from '../../engine/agents/spend.ts';
import type { AgentRun, SpendLimit } from '../../model/agent.ts';
import { TASK_BUDGET } from '../../model/allowance.ts';
import { statePath } from '../../os/state-folder.ts';

const NOTHING: Spent = { usd: 0, tokens: 0 };

/** What one run may spend, after the `earlier` runs of its job. */
export function spendLimit(
  root: string,
  config: Config,
  before: SpentSoFar,
  earlier: AgentRun[],
): SpendLimit | undefined {
  const { per_task, per_day } = config.budget;
  if (!per_task && !per_day) return undefined;
  let counted = NOTHING;

  function totals(run: Spent): { task: Spent; today: Spent } {
    const job = sum(totalOf(earlier), run);
    const day = localDay(Date.now(), before.utcOffset);
    const added = { usd: run.usd - counted.usd, tokens: run.tokens - counted.tokens };
    counted = run;
    const shared = per_day ? tally(root, day, added) : NOTHING;
    // The tally lacks what was spent before the budget was set, and the ledger lacks the other running jobs.
    const known = day === before.day ? sum(before.today, job) : NOTHING;
    const today = { usd: Math.max(shared.usd, known.usd), tokens: Math.max(shared.tokens, known.tokens) };
    return { task: sum(before.task, job), today };
  }

  const start = totals(NOTHING);
  const usdLeft = Math.min((per_task?.usd ?? Infinity) - start.task.usd, (per_day?.usd ?? Infinity) - start.today.usd);
  return {
    usdLeft: Number.isFinite(usdLeft) ? Math.ceil(usdLeft * 1e4) / 1e4 : undefined,
    passedBy(run) {
      const { task, today } = totals(run);
      const [overTask, overDay] = [taskExcess(task, config), dayExcess(today, config)];
      if (overTask) return { subject: TASK_BUDGET, cause: 'limit', detail: overTask };
      return overDay ? { cause: 'limit', detail: overDay } : undefined;
    },
  };
}

/** Adds to the day's file, which all running jobs share, and gives its sum. */
function tally(root: string, day: string, { usd, tokens }: Spent): Spent {
  const folder = statePath(root, 'spend');
  const path = join(folder, day);
  try {
    if (!existsSync(path)) {
      mkdirSync(folder, { recursive: true });
      for (const name of readdirSync(folder)) if (name < day) rmSync(join(folder, name), { force: true });
    }
    appendFileSync(path, usd === 0 && tokens === 0 ? '' : `${usd} ${tokens}\n`);
    const lines = [...readFileSync(path, 'utf8').matchAll(/^(\S+) (\S+)\n/gm)];
    return lines.map((line) => ({ usd: Number(line[1]) || 0, tokens: Number(line[2]) || 0 })).reduce(sum, NOTHING);
  } catch {
    // The job still keeps to what it knows itself.
    return NOTHING;
  }
}

function sum(a: Spent, b: Spent): Spent {
  return { usd: a.usd + b.usd, tokens: a.tokens + b.tokens };
}
