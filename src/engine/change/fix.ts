import type { Failure, FixKind } from '../../model/job.ts';
import type { Change } from '../../model/ledger.ts';
import { commandLine } from '../owner/command-line.ts';
import type { Situation } from '../situation.ts';
import { fixRounds } from './blockers.ts';
import type { ChangeWithHead } from './state.ts';
import { start, type Step, wait } from './step.ts';

/** Sends a fixer, while the change has a round left. */
export function fixStep(
  situation: Situation,
  { change, head }: ChangeWithHead,
  cause: FixKind,
  failure: Failure,
): Step {
  const limit = situation.config.limits.fix_rounds;
  if (situation.config.caps.fixers === 0) {
    return wait({
      reason: 'fix-rounds',
      detail: `${failure.summary} (caps.fixers is 0)`,
      command: commandLine('retry', change.task),
    });
  }
  if (fixRounds(change) < limit) return start({ kind: 'fix', sha: head, cause, failure });
  const detail = `${failure.summary} (no fix round is left of ${limit})`;
  return wait({ reason: 'fix-rounds', detail, command: commandLine('retry', change.task) });
}

export function waitForRepair(situation: Situation): Step & { kind: 'wait' } {
  const on = situation.ledger.changes.flatMap((change) => (change.repairs === undefined ? [] : [change.task]));
  return {
    kind: 'wait',
    delay: { reason: 'base-red', detail: `${situation.git.base} is red: ${situation.base.detail}`, on },
  };
}

/** Whether a fixer may have edited it. An attempt that failed can have left commits too. */
export function wasFixed(change: Change): boolean {
  return change.jobs.some(({ work }) => work.kind === 'fix');
}
