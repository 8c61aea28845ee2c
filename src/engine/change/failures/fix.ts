import type { Failure, FixKind } from '../../../model/job.ts';
import type { Change } from '../../../model/ledger.ts';
import { commandLine } from '../../../model/remedy.ts';
import { escalators } from '../../agents/escalation.ts';
import type { Situation } from '../../situation.ts';
import type { ChangeWithHead } from '../state.ts';
import { start, type Step, wait } from '../step.ts';
import { describeFailure, fixRounds, mayEscalate } from './blockers.ts';

/** Sends a fixer, while the change has a round left. */
export function fixStep(
  situation: Situation,
  { change, head }: ChangeWithHead,
  cause: FixKind,
  failure: Failure,
): Step {
  const limit = exhausted(situation, change, failure);
  const { caps, limits } = situation.config;
  const noFixer = caps.fixers === 0 || limits.fix_rounds === 0;
  const escalates = (): boolean =>
    !noFixer && mayEscalate({ cause, failure }) && escalators(change, situation.config).length > 0;
  if (limit === undefined || escalates()) return start({ kind: 'fix', sha: head, cause, failure });
  const block = cause === 'review' && failure.request === undefined;
  const mistaken = block
    ? `. If the reviewer is mistaken: ${commandLine({ verb: 'overrule', task: change.task })}`
    : '';
  const detail = `${describeFailure(failure)} (${limit})${mistaken}`;
  // A retry runs failed checks again, but never a review. With no fixer allowed, it would leave this as it is.
  const byHand = cause === 'review' && noFixer;
  return wait({ reason: 'fix-rounds', detail, remedy: { verb: byHand ? 'take' : 'retry', task: change.task } });
}

/** The limit that allows no further fixer, in words. An owner who allows no fix round wants no fixer for a clash either. */
function exhausted({ config: { caps, limits } }: Situation, change: Change, { clash }: Failure): string | undefined {
  if (caps.fixers === 0) return 'caps.fixers is 0';
  if (!clash || limits.fix_rounds === 0)
    return fixRounds(change) < limits.fix_rounds ? undefined : `no fix round is left of ${limits.fix_rounds}`;
  if (fixRounds(change, { clashes: true }) < limits.clash_rounds) return undefined;
  return `the base keeps moving under it, and limits.clash_rounds is ${limits.clash_rounds}`;
}

export function waitForRepair(situation: Situation): Step & { kind: 'wait' } {
  const on = situation.ledger.changes.flatMap((change) => (change.repairs === undefined ? [] : [change.task]));
  return {
    kind: 'wait',
    delay: { reason: 'base-red', detail: `${situation.git.base} is red: ${situation.base.detail}`, on },
  };
}

/** For a repair that fails just as its base does, where no commit broke that base. */
export function waitOutOutage(task: string, check: string): Step {
  const detail = `${check} still fails, and the cause is outside the repository. It is run again until it passes. If code can mend it, retry`;
  return wait({ reason: 'attempts', detail, remedy: { verb: 'retry', task } });
}

/** Whether a fixer may have edited it. An attempt that failed can have left commits too. */
export function wasFixed(change: Change): boolean {
  return change.jobs.some(({ work, result }) => work.kind === 'fix' && result?.outcome.kind !== 'unchanged');
}
