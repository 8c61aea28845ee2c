import type { Pull } from '../../model/forge.ts';
import type { Layer, Work } from '../../model/job.ts';
import type { Finished } from '../../model/ledger.ts';
import type { Delay } from '../../model/plan.ts';
import type { Task } from '../../model/task.ts';
import { short } from '../../model/text/text.ts';
import type { Advanced } from '../change/advance.ts';
import { taskBlocker } from '../change/failures/blockers.ts';
import { waitForRepair } from '../change/failures/fix.ts';
import { pullsByTask, startedElsewhere } from '../change/foreign-pulls.ts';
import { openChange } from '../change/open.ts';
import { revertOf } from '../change/revert.ts';
import type { Draft } from '../draft.ts';
import { renamedTaskDelay } from '../owner/renamed-tasks.ts';
import { stopDelay } from '../owner/stopped.ts';
import { withheldByReview } from '../plan-review/review.ts';
import { cancelledTasks, DRAINING, halt, type Situation } from '../situation.ts';
import { firstFooting, type Survey } from '../stack/footing.ts';
import { dispatchOrder } from './order.ts';
import { hopelessWait } from './prerequisites.ts';
import { sharedFile } from './shared-files.ts';
import { admit, capDelay, startJob } from './start.ts';

/** Starts the tasks that can start, and gives each of the others its reason. `parked` changes take up no room. */
export function dispatchTasks(
  draft: Draft<'changes' | 'next_job'>,
  { parked, merging }: Pick<Advanced, 'parked' | 'merging'>,
  awaitsReview: (task: Task) => Delay | undefined,
): void {
  const { ledger } = draft;
  const started = new Set(ledger.changes.map(({ task }) => task));
  const cancelled = cancelledTasks(ledger);
  const merged = new Map(ledger.finished.filter(({ end }) => end === 'merged').map((line) => [line.task, line]));
  const pulls = pullsByTask(draft);
  const active = [...started].filter((task) => !parked.has(task)).map((task) => draft.tasks.get(task));

  let full = noRoom(draft, active.length);
  // What merges now is on the base for the next tick, which follows at once. Starting from there saves a restacking.
  const survey: Survey = new Map(merging.map((task) => [task, undefined]));

  for (const task of dispatchOrder(draft.roadmap.tasks, draft.config.order)) {
    if (started.has(task.id) || cancelled.has(task.id) || merged.get(task.id)?.untold) continue;
    const footing = firstFooting(draft, task, survey);
    const { on, inTheWay } = 'reason' in footing ? { on: [], inTheWay: [] } : footing;
    const work: Work = { kind: 'implement', ...(on.length > 0 && { on }) };
    const agents =
      stopDelay(draft, task.id) ??
      renamedTaskDelay(ledger, task.id) ??
      taskBlocker(task, draft.config) ??
      beingReverted(draft, task) ??
      reopened(task, merged.get(task.id)) ??
      withheldByReview(draft, task.id) ??
      ('reason' in footing ? footing : undefined) ??
      someoneElses(task, pulls.get(task.id)) ??
      startedElsewhere(draft, task.id) ??
      awaitsReview(task) ??
      full ??
      sameFiles(task, [...active, ...inTheWay], on) ??
      admit(draft, work, task, undefined);
    if (!Array.isArray(agents)) {
      draft.waits.push({ task: task.id, ...agents });
      draft.items.push(...hopelessWait(draft, task.id, agents));
      continue;
    }
    startJob(draft, openChange(draft, { task: task.id, title: task.title }), work, agents);
    active.push(task);
    full = noRoom(draft, active.length);
  }
}

/** Why no further task may start, whichever it is. */
function noRoom(situation: Situation, open: number): Delay | undefined {
  const halted = halt(situation);
  if (halted) return halted;
  if (situation.ledger.mode === 'draining') return DRAINING;
  if (situation.base.state === 'red') return waitForRepair(situation).delay;
  const cap = situation.config.caps.open;
  if (open >= cap) return { reason: 'cap', detail: `no slot is free (caps.open is ${cap})` };
  return capDelay(situation, 'implement');
}

/** A person may have reverted it too. The open revert would then take the new work out again. */
function beingReverted({ ledger }: Situation, { id }: Task): Delay | undefined {
  const revert = revertOf(ledger, id)?.task;
  if (revert === undefined) return undefined;
  const detail = `${revert} is still open. If you have taken ${id} out yourself, cancel that`;
  return { reason: 'dependency', detail, on: [revert] };
}

/** Under another title it is a new task: a new plan may use an old id. */
function reopened(task: Task, line: Finished | undefined): Delay | undefined {
  if (!line || line.released || line.title !== task.title) return undefined;
  const as = line.commit === undefined ? '' : ` as ${short(line.commit)}`;
  const detail = `it was merged${as} and is open again, as after a revert. It will not land again by itself`;
  return { reason: 'reopened', detail, remedy: { verb: 'retry', task: task.id } };
}

function someoneElses(task: Task, pull: Pull | undefined): Delay | undefined {
  if (!pull) return undefined;
  const detail = `pull request #${pull.number} names it. Adopt, merge or close that`;
  return { reason: 'existing-pr', detail, remedy: { verb: 'adopt', pr: pull.number, task: task.id } };
}

function sameFiles(task: Task, active: Array<Task | undefined>, on: Layer[]): Delay | undefined {
  for (const other of active) {
    const shared = other && !on.some((layer) => layer.task === other.id) ? sharedFile(task, other) : undefined;
    if (other && shared !== undefined)
      return { reason: 'same-files', detail: `${other.id} also lists ${shared}`, on: [other.id] };
  }
  return undefined;
}
