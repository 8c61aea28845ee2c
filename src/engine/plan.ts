import type { Plan } from '../model/plan.ts';
import type { World } from './world.ts';
import { actionItems } from './explain/action-items.ts';
import { adoptLabelled } from './change/adopt.ts';
import { advanceChanges } from './change/advance.ts';
import { baseHealth, tendBase } from './base/health.ts';
import { collectLeftovers } from './settle/collect.ts';
import { dispatchTasks } from './dispatch/dispatch.ts';
import { newDraft } from './draft.ts';
import { raiseRepair } from './base/repair.ts';
import { noteQueuedJobs } from './dispatch/runners.ts';
import { settleChanges, settleJobs } from './settle/changes.ts';
import { taskViews } from './explain/task-views.ts';
import { tendWatch } from './base/watch.ts';

/** What to do next, and why not the rest. No I/O, no clock, no randomness, and `world` is left as it was. */
export function plan(world: World): Plan {
  const draft = newDraft(world);
  settleJobs(draft);
  draft.base = baseHealth(draft);
  settleChanges(draft);
  // A merge that has just been found may vouch for the tip.
  draft.base = baseHealth(draft);

  noteQueuedJobs(draft);
  adoptLabelled(draft);
  raiseRepair(draft);
  const queue = advanceChanges(draft);
  dispatchTasks(draft);
  tendBase(draft);
  tendWatch(draft);
  collectLeftovers(draft);

  const { ledger, actions, waits, events, base } = draft;
  const { items, stuck } = actionItems(draft);
  return { ledger, actions, waits, events, base, queue, stuck, actionItems: items, tasks: taskViews(draft) };
}
