import type { Reverted } from '../../model/branches.ts';
import type { Change, Finished } from '../../model/ledger.ts';
import type { Roadmap, Task } from '../../model/task.ts';
import type { Draft, Editing } from '../draft.ts';
import { latest, updatedFrom } from '../gates/evidence.ts';
import { decisionOn, type LedgerView } from '../situation.ts';
import { mayHaveMerged } from './state.ts';

/** The open change that takes this task out again. */
export function revertOf({ changes }: LedgerView, task: string): Change | undefined {
  return changes.find(({ reverts }) => reverts?.task === task);
}

/** Whether a head holds just what git made of the owner's `revert`. The tests that it removes are the reverted task's. */
export function isPlainRevert(change: Change, head: string): boolean {
  const reverted = latest(change, 'done', (work) => work.kind === 'revert');
  return reverted !== undefined && updatedFrom(change, head).includes(reverted.head);
}

/** A revert has merged. Its task waits for the owner, and that task's next agent is told why. */
export function recordRevert(
  ledger: Editing<'finished' | 'decisions'>,
  { task, commit, reason }: NonNullable<Change['reverts']>,
): void {
  ledger.finished = ledger.finished.map((line) =>
    line.task === task && line.commit === commit
      ? { ...line, released: true, reverted: { commit, reason }, unreopened: true, untold: undefined }
      : line,
  );
  const decision = decisionOn(ledger, task) ?? { task, notes: [] };
  if (!ledger.decisions.includes(decision)) ledger.decisions.push(decision);
  decision.stopped = true;
  decision.notes.push(
    `This task was merged once, as ${commit}, and the owner reverted it${reason === undefined ? '.' : `: ${reason}`}`,
  );
}

/** Somebody has reverted the revert of the line at this place. */
function recordPutBack(ledger: Editing<'finished' | 'decisions'>, at: number, line: Finished): void {
  ledger.finished[at] = { ...line, released: undefined, reverted: undefined, unreopened: undefined };
  // The revert stopped it. If it has started again since, any stop is the owner's.
  const decision = decisionOn(ledger, line.task);
  if (decision && !ledger.changes.some(({ task }) => task === line.task)) decision.stopped = undefined;
}

/** The roadmap in which a reverted task is open, also where the revert could not reopen it, as in a tracker. */
export function withReverts(roadmap: Roadmap, ledger: LedgerView, found?: Reverted): Roadmap {
  const lines = ledger.finished.filter((line) => line.unreopened && isTakenOut(ledger, line, found));
  const reverted = new Set(lines.map(({ task }) => task));
  if (reverted.size === 0) return roadmap;
  const reopen = (task: Task): Task => {
    const source = task.file === '' ? 'Its tracker' : task.file;
    const problem = `${source} still lists it as done, though it was reverted. Reopen it there.`;
    return { ...task, status: 'open', listedAsDone: true, problem };
  };
  const tasks = roadmap.tasks.map((task) => (task.status === 'done' && reverted.has(task.id) ? reopen(task) : task));
  return { ...roadmap, tasks };
}

/** The commits to look for reverts of, oldest first. */
export function watchedCommits({ tasks }: Roadmap, ledger: LedgerView): string[] {
  const merges = new Map(ledger.finished.filter(({ end }) => end === 'merged').map((line) => [line.task, line]));
  const needed = new Set(tasks.flatMap(({ status, dependsOn }) => (status === 'open' ? dependsOn : [])));
  const reverting = new Set(ledger.changes.map(({ reverts }) => reverts?.task));
  const mayBeReverted = ({ id, status, tracker }: Task): boolean =>
    // An old revert may have been made good by hand, so the owner's `revert` only gives way once the task is open too.
    // And no mark shows what became of a tracker's task.
    reverting.has(id) ? status === 'open' : status === 'done' && tracker !== undefined && needed.has(id);
  const watched = new Set([
    ...tasks.filter(mayBeReverted).map(({ id }) => merges.get(id)),
    ...[...merges.values()].filter(({ reverted }) => reverted).flatMap((line) => [line, ownRevert(ledger, line)]),
  ]);
  return ledger.finished.flatMap((line) => (watched.has(line) ? (line.commit ?? []) : []));
}

/** The last revert of this merge that the orchestrator has made. */
function ownRevert({ finished }: LedgerView, line: Finished): Finished | undefined {
  const since = finished.slice(finished.indexOf(line));
  return since.findLast(({ reverts, end }) => reverts === line.task && end === 'merged');
}

/** By the base's history where that was read. Our own revert counts whatever its message says. */
function isTakenOut(ledger: LedgerView, line: Finished, found: Reverted | undefined): boolean {
  const byHistory = found?.get(line.commit ?? '');
  if (byHistory === undefined) return line.reverted !== undefined;
  const own = ownRevert(ledger, line);
  return byHistory || (own !== undefined && !found?.get(own.commit ?? ''));
}

/**
 * Records what people have reverted or put back themselves. And once a source has listed a reverted task as open, it is
 * believed again: the owner may go on to do the task by hand.
 */
export function followReverts(draft: Draft<'finished' | 'decisions'>): void {
  const { ledger, tasks, git } = draft;
  for (const [at, line] of ledger.finished.entries()) {
    const { task, commit = '', reverted, reverts } = line;
    if (reverts !== undefined || isTakenOut(ledger, line, git.reverted) === (reverted !== undefined)) continue;
    const open = revertOf(ledger, task);
    if (reverted) recordPutBack(ledger, at, line);
    else if (!open || !mayHaveMerged(draft, open)) recordRevert(ledger, open?.reverts ?? { task, commit });
  }
  for (const [at, line] of ledger.finished.entries()) {
    const task = line.unreopened ? tasks.get(line.task) : undefined;
    if (task?.status === 'open' && !task.listedAsDone) ledger.finished[at] = { ...line, unreopened: undefined };
  }
}
