// A task that proved too big is split: its parts each say `Split from: <id>` in the roadmap, and inherit its work.
import { writes } from '../../model/agent.ts';
import type { Change } from '../../model/ledger.ts';
import type { LedgerView, Situation } from '../situation.ts';

/** Where a task's unmerged work is. */
export interface WorkSoFar {
  task: string;
  branch: string;
  worktree: string;
}

/** Whether the task has parts that are yet to be done. They take its place. */
export function isSplit({ roadmap }: Pick<Situation, 'roadmap'>, task: string): boolean {
  return roadmap.tasks.some(({ splitFrom, status }) => splitFrom === task && status === 'open');
}

export function workSoFar({ changes, finished }: LedgerView, task: string): WorkSoFar | undefined {
  const line = finished.findLast((one) => one.task === task);
  const place = changes.find((open) => open.task === task) ?? (line?.end === 'dropped' ? line.leftover : undefined);
  return place && { task, branch: place.branch, worktree: place.worktree };
}

/** Those who wrote what a part inherits, so that none of them reviews it. */
export function earlierAuthors(ledger: LedgerView, whole: string | undefined): Change['inherited'] {
  if (whole === undefined || !workSoFar(ledger, whole)) return undefined;
  const open = ledger.changes.find(({ task }) => task === whole)?.jobs.flatMap(({ agents }) => agents);
  const agents = open ?? ledger.finished.findLast(({ task }) => task === whole)?.runs ?? [];
  return agents
    .filter(({ role }) => writes(role))
    .map(({ role, alias, lineage, model }) => ({ role, alias, lineage, model }));
}
