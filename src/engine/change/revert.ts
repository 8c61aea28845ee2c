import type { Change } from '../../model/ledger.ts';
import type { Roadmap, Task } from '../../model/task.ts';
import type { Draft, Editing } from '../draft.ts';
import { latest, updatedFrom } from '../gates/evidence.ts';
import { decisionOn, type LedgerView } from '../situation.ts';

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

/** The roadmap in which a reverted task is open, also where the revert could not reopen it, as in a tracker. */
export function withReverts(roadmap: Roadmap, { finished }: LedgerView): Roadmap {
  const reverted = new Set(finished.filter(({ unreopened }) => unreopened).map(({ task }) => task));
  if (reverted.size === 0) return roadmap;
  const reopen = (task: Task): Task => {
    const source = task.file === '' ? 'Its tracker' : task.file;
    const problem = `${source} still lists it as done, though it was reverted. Reopen it there.`;
    return { ...task, status: 'open', listedAsDone: true, problem };
  };
  const tasks = roadmap.tasks.map((task) => (task.status === 'done' && reverted.has(task.id) ? reopen(task) : task));
  return { ...roadmap, tasks };
}

/** The commits of the trackers' done tasks that open ones need, oldest first. No mark shows that such a task was reverted. */
export function neededFromTrackers({ tasks }: Roadmap, ledger: LedgerView): string[] {
  const done = new Set(tasks.filter(({ tracker, status }) => tracker && status === 'done').map(({ id }) => id));
  if (done.size === 0) return [];
  const needed = new Set(tasks.flatMap(({ status, dependsOn }) => (status === 'open' ? dependsOn : [])));
  const merges = ledger.finished.filter(({ task, end }) => end === 'merged' && done.has(task) && needed.has(task));
  return merges.flatMap((line) => {
    const isLast = merges.findLast(({ task }) => task === line.task) === line;
    return isLast && !line.reverted && !revertOf(ledger, line.task) ? (line.commit ?? []) : [];
  });
}

/**
 * Records the reverts that people have made themselves. And once a source has listed a reverted task as open, it is
 * believed again: the owner may go on to do the task by hand.
 */
export function followReverts({ ledger, tasks, git }: Draft<'finished' | 'decisions'>): void {
  for (const commit of git.reverted ?? []) {
    const line = ledger.finished.find((one) => one.commit === commit && !one.reverted);
    if (line) recordRevert(ledger, { task: line.task, commit });
  }
  for (const [at, line] of ledger.finished.entries()) {
    const task = line.unreopened ? tasks.get(line.task) : undefined;
    if (task?.status === 'open' && !task.listedAsDone) ledger.finished[at] = { ...line, unreopened: undefined };
  }
}
