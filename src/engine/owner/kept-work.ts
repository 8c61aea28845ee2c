import type { Change, Finished } from '../../model/ledger.ts';
import type { Draft } from '../draft.ts';
import type { LedgerView } from '../situation.ts';

/** The line of a task's last change, if that was given up and its work is still there. */
export function keptWork({ finished }: LedgerView, task: string): Finished | undefined {
  const line = finished.findLast((one) => one.task === task);
  return line?.end === 'dropped' && line.leftover && !line.released ? line : undefined;
}

/** Opens a cancelled change again as it was: with its evidence, its authors, and what it has used of each limit. */
export function takeUpKeptWork(draft: Draft<'changes' | 'finished'>, task: string): Change | undefined {
  const { ledger } = draft;
  const line = keptWork(ledger, task);
  if (!line?.leftover?.change) return undefined;
  // Its pull request has since been adopted for another task.
  if (line.pr !== undefined && ledger.changes.some(({ pr }) => pr === line.pr)) return undefined;
  const change = structuredClone(line.leftover.change);
  ledger.changes.push(change);
  ledger.finished = ledger.finished.filter((other) => other !== line);
  return change;
}
