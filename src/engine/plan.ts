import type { Plan } from '../model/plan.ts';
import { followBaseCi, rememberBaseHealth, testBase, watchForge } from './base/check.ts';
import { baseHealth } from './base/health.ts';
import { raiseRepair } from './base/repair.ts';
import { noteOffered } from './blame.ts';
import { adoptLabelled } from './change/adopt.ts';
import { advanceChanges } from './change/advance.ts';
import { followReverts } from './change/revert.ts';
import { dispatchTasks } from './dispatch/dispatch.ts';
import { withJobsEndedOnce } from './dispatch/jobs.ts';
import { withCurrentTasks } from './done/fixes.ts';
import { raiseProofFixes } from './done/proofs.ts';
import { testWhole } from './done/whole.ts';
import { newDraft } from './draft.ts';
import { actionItems } from './explain/action-items.ts';
import { taskViews } from './explain/task-views.ts';
import { rerunUnstartedCi, withOwnUnstartedFailed } from './gates/unstarted-ci.ts';
import { holdRenamedTasks } from './owner/renamed-tasks.ts';
import { endStoppedJobs, withdrawFromForgeQueue, withExactRemedies } from './owner/stopped.ts';
import { replies } from './people/replies.ts';
import { orderedByReview } from './plan-review/order.ts';
import { reviewPlan } from './plan-review/review.ts';
import { noteThrownOut } from './queue/record.ts';
import { closeChanges, settleMerges } from './settle/changes.ts';
import { collectLeftovers } from './settle/collect.ts';
import { noteCiFlakes } from './settle/flakes.ts';
import { endOutdatedJobs, settleJobs } from './settle/jobs.ts';
import { discussQuestions, tellTrackers } from './trackers/tell.ts';
import { followClock, forgetMootTroubles } from './troubles.ts';
import type { World } from './world.ts';

/** What to do next, and why not the rest. No I/O, no clock, no randomness, and `world` is left as it was. */
export function plan(world: World): Plan {
  const observed = newDraft(world);
  followClock(observed);
  const settling = { ...observed, snapshot: withOwnUnstartedFailed(observed) };
  settleJobs(settling);
  noteCiFlakes(settling);
  // Merging clears a task's hold, so copy the hold to any renamed or split tasks first.
  holdRenamedTasks(settling);
  // Merges come before the base's health, since one that has just been found may vouch for the tip.
  settleMerges(settling);
  followReverts(settling);
  raiseProofFixes(withCurrentTasks(settling));
  const draft = withCurrentTasks({ ...settling, ...orderedByReview(settling), base: baseHealth(settling) });
  rememberBaseHealth(draft);
  followBaseCi(draft);
  withdrawFromForgeQueue(draft);
  const ending = closeChanges(draft);
  endStoppedJobs(draft);
  endOutdatedJobs(draft);
  forgetMootTroubles(draft);
  noteThrownOut(draft);

  discussQuestions(draft);
  adoptLabelled(draft);
  raiseRepair(draft);
  rerunUnstartedCi(draft);
  const { queue, train, parked, merging, awaitsBaseCheck, awaitsForge } = advanceChanges(draft, ending);
  const awaitsReview = reviewPlan(draft);
  dispatchTasks(draft, { parked, merging }, awaitsReview);
  noteOffered(draft);
  testBase(draft, awaitsBaseCheck);
  const whole = testWhole(draft);
  watchForge(draft, awaitsForge);
  tellTrackers(draft);
  collectLeftovers(draft);

  const { ledger, events, base } = draft;
  const waits = withExactRemedies(draft, draft.waits);
  const actions = [...replies(draft, waits), ...withJobsEndedOnce(draft.actions)];
  const { items, stuck } = actionItems(draft, { waits, items: draft.items });
  const tasks = taskViews(draft, { actions, waits });
  return { ledger, actions, waits, events, base, queue, train, stuck, actionItems: items, tasks, ...whole };
}
