import type { Job } from '../../model/job.ts';
import type { Change, Finished, Leftover } from '../../model/ledger.ts';
import { openChange } from '../change/open.ts';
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
  if (!line?.leftover) return undefined;
  // Its pull request has since been adopted for another task.
  if (line.pr !== undefined && ledger.changes.some(({ pr }) => pr === line.pr)) return undefined;
  const change = line.leftover.change ? structuredClone(line.leftover.change) : rebuilt(draft, line, line.leftover);
  if (!change) return undefined;
  if (!ledger.changes.includes(change)) ledger.changes.push(change);
  ledger.finished = ledger.finished.filter((other) => other !== line);
  return change;
}

/** The first release kept only the branch and who had run. An implementer goes on from there. */
function rebuilt(draft: Draft<'changes'>, line: Finished, { branch, worktree }: Leftover): Change | undefined {
  const { task, title, at, runs } = line;
  if (!draft.tasks.has(task)) return undefined;
  const earlier: Job = {
    id: `kept-${at.toString(36)}`,
    work: { kind: 'implement' },
    started_at: at,
    slot: 0,
    agents: [],
    base: draft.git.tip,
    result: { outcome: { kind: 'cancelled' }, ended_at: at, runs },
  };
  return openChange(draft, { task, title, branch, worktree, jobs: [earlier] });
}
