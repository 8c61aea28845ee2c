import type { CheckResult } from '../../model/job.ts';
import type { Change, Ledger } from '../../model/ledger.ts';
import { sameChange } from './evidence.ts';

/** The forge's checks that failed on this change and passed their rerun, or are in it: no verdict counts if they fail again. */
export function ciFlakesOf({ flakes = [] }: Ledger, change: Change, head: string): CheckResult[] {
  const heads = sameChange(change, head);
  // A tick fetches no log, so only the local checks' flakes have an output.
  const passed = flakes.filter(
    ({ task, sha, output }) => task === change.task && heads.includes(sha) && output === undefined,
  );
  const running = change.rerun?.sha === head ? (change.rerun.checks ?? []) : [];
  return [...new Set([...passed.map(({ check }) => check), ...running])].map((check) => ({
    source: 'check',
    command: `${check} (in the forge's CI)`,
    pass: false,
    ms: 0,
  }));
}
