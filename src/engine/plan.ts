import type { Plan } from '../model/plan.ts';
import type { World } from '../model/world.ts';
import { actionItems } from './action-items.ts';
import { adoptLabelled } from './adopt.ts';
import { advanceChanges } from './advance.ts';
import { baseHealth, tendBase } from './base-health.ts';
import { collectLeftovers } from './collect.ts';
import { dispatchTasks } from './dispatch.ts';
import { newDraft } from './draft.ts';
import { raiseRepair } from './repair.ts';
import { noteQueuedJobs } from './runners.ts';
import { settleChanges, settleJobs } from './settle.ts';
import { taskViews } from './task-views.ts';
import { tendWatch } from './watch.ts';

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
