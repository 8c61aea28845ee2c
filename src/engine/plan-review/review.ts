import type { Agent } from '../../model/agent.ts';
import { PLAN_REVIEW, type PlanReviewWork } from '../../model/plan-review.ts';
import type { Delay } from '../../model/plan.ts';
import { commandLine } from '../../model/remedy.ts';
import type { Task } from '../../model/task.ts';
import { someOf } from '../../model/text/text.ts';
import { assignAgents } from '../agents/assign.ts';
import { runnerDelay, signerDelay } from '../agents/cooldowns.ts';
import { FAILED_ATTEMPTS } from '../change/failures/blockers.ts';
import { LOST_IN_A_ROW } from '../change/failures/lost-jobs.ts';
import { runnerFor, runningDelay } from '../dispatch/runners.ts';
import { capDelay, startJob } from '../dispatch/start.ts';
import type { Draft } from '../draft.ts';
import { behindForge, DRAINING, halt, type Situation } from '../situation.ts';
import { firstPart } from './parts.ts';
import {
  describeDoubt,
  doubtsAbout,
  hopelessOrders,
  ordersOf,
  standingBlocks,
  standingMissing,
  unreviewedTasks,
} from './standing.ts';

const RELEASE = { verb: 'release', task: PLAN_REVIEW } as const;

/** Starts the review of the next part of a loose plan, if there is one. Returns the wait, if any, that this means for a task. */
export function reviewPlan(draft: Draft<'baseJobs' | 'next_job'>): (task: Task) => Delay | undefined {
  const unreviewed = unreviewedTasks(draft);
  if (unreviewed.length === 0 && !draft.ledger.plan_review) return () => undefined;
  for (const { file, line, text } of standingMissing(draft)) {
    const place = [file, line || []].flat().join(':');
    const message = `${place}: the plan's reviewer finds no task for this: ${text}. Write it as a task, or dismiss this`;
    draft.items.push({ message, remedy: RELEASE });
  }

  const blocks = standingBlocks(draft);
  const held = new Set(blocks.map(({ file }) => file));
  const due = unreviewed.filter(({ file }) => !held.has(file));
  const own = startReview(draft, due);
  const [block] = blocks;
  const wait: Delay | undefined = block
    ? {
        reason: 'plan-review',
        detail: `the reviewer holds ${someOf([...held].map((file) => file || 'the plan'))}: ${block.reason.replace(/\.$/, '')}. Edit the plan, or let it run as it was read`,
        remedy: RELEASE,
      }
    : own;
  // The roadmap may have a task with this very id, and a task has only one wait.
  if (wait && !draft.tasks.has(PLAN_REVIEW)) draft.waits.push({ task: PLAN_REVIEW, ...wait });
  else if (wait?.remedy) draft.items.push({ message: wait.detail, remedy: wait.remedy });

  const pending = new Set(due.flatMap(({ id, loose }) => (loose ? id : [])));
  // The task that it was put after may be among those that have been reworded.
  const lostItsPlace = (task: string): boolean =>
    due.length > 0 && ordersOf(draft, task).some(({ on }) => !draft.tasks.has(on));
  return ({ id, file }) =>
    held.has(file) || pending.has(id) || lostItsPlace(id)
      ? { reason: 'plan-review', detail: 'after the review of the plan', on: [PLAN_REVIEW], until: wait?.until }
      : undefined;
}

/** Why no further review starts until the owner acts. */
export function givenUp({ ledger }: Pick<Situation, 'ledger'>): Delay | undefined {
  const setbacks = ledger.plan_review?.setbacks ?? [];
  const reasons = setbacks.flatMap(({ reason }) => reason ?? []);
  if (reasons.length < FAILED_ATTEMPTS && setbacks.length < LOST_IN_A_ROW) return undefined;
  const last = reasons.at(-1) ?? 'its job died without a result';
  const detail = `the review of the plan failed ${setbacks.length} times, the last because ${last}. Try again, or go without it: ${commandLine(RELEASE)}`;
  return { reason: 'attempts', detail, remedy: { verb: 'retry', task: PLAN_REVIEW } };
}

function startReview(draft: Draft<'baseJobs' | 'next_job'>, due: Task[]): Delay | undefined {
  const running = draft.ledger.baseJobs.find(({ work }) => work.kind === PLAN_REVIEW);
  const [first] = due;
  if (running) return runningDelay(draft, running);
  if (!first) return undefined;
  const work = firstPart(draft, due);
  const agents = givenUp(draft) ?? halt(draft) ?? reviewerFor(draft, work, { ...first, id: PLAN_REVIEW });
  if (!Array.isArray(agents)) return agents;
  return runningDelay(draft, startJob(draft, { task: PLAN_REVIEW, jobs: draft.ledger.baseJobs }, work, agents));
}

function reviewerFor(situation: Situation, work: PlanReviewWork, task: Task): Agent[] | Delay {
  if (situation.ledger.mode === 'draining') return DRAINING;
  if (behindForge(situation)) return { reason: 'forge', detail: "the base's new tip has yet to be fetched" };
  const assigned = capDelay(situation, 'review') ?? assignAgents('review', task, undefined, situation);
  if (!Array.isArray(assigned)) return assigned;
  const agents = assigned.filter(({ role }) => role === 'reviewer');
  return signerDelay(situation) ?? runnerDelay(situation, runnerFor(situation.config, work, agents)) ?? agents;
}

/** What the review has said of a task that only the owner can settle. */
export function withheldByReview(situation: Situation, task: string): Delay | undefined {
  if (!situation.ledger.plan_review) return undefined;
  const doubts = doubtsAbout(situation, task);
  const said = doubts.map(describeDoubt).join('; ');
  if (doubts.some(({ kind }) => kind === 'not-work')) {
    const detail = `${said.replace(/\.$/, '')}. Release it to have it built, or cancel it`;
    return { reason: 'not-work', detail, remedy: { verb: 'release', task } };
  }
  if (doubts.length > 0) return { reason: 'agent-blocked', detail: said, remedy: { verb: 'answer', task } };
  const never = hopelessOrders(situation, task).map(({ on }) => on);
  if (never.length === 0) return undefined;
  const detail = `the plan's reviewer put it after ${someOf(never)}, which will not be done. Release it to run without that, or cancel it`;
  return { reason: 'plan-review', detail, remedy: { verb: 'release', task } };
}
