import { routeOf } from '../config/agents/routes.ts';
import { CONFIG_PATH } from '../config/location.ts';
import { dayExcess, spentSoFar } from '../engine/agents/budget.ts';
import { localDay } from '../engine/agents/local-time.ts';
import { withSpend } from '../engine/agents/note-job-ended.ts';
import { newDraft } from '../engine/draft.ts';
import { describeOutcome } from '../engine/explain/job-words.ts';
import { firstPart, planReading } from '../engine/plan-review/parts.ts';
import { recordReview } from '../engine/plan-review/record.ts';
import { unstartedTasks } from '../engine/plan-review/standing.ts';
import type { World } from '../engine/world.ts';
import { type Agent, type AgentRun, describeAgent } from '../model/agent.ts';
import { InputError, messageOf } from '../model/errors.ts';
import type { JobResult, OutcomeOf } from '../model/job.ts';
import { PLAN_REVIEW, type PlanReviewWork, type Remark } from '../model/plan-review.ts';
import { plural } from '../model/text/text.ts';
import { unpushedEdits } from '../setup/doctor/repository.ts';
import { observe } from '../tick/observe.ts';
import { reviewPlan } from '../worker/jobs/review-plan.ts';
import { type Foreground, inForeground, spareSlot } from './foreground-job.ts';
import { withLedger } from './owner.ts';
import type { Workspace } from './workspace.ts';

export interface Checking {
  signal: AbortSignal;
  step: (text: string) => void;
}

export interface CheckedPlan {
  /** With the review in its ledger. */
  world: World;
  reviewed: number;
  remarks: Remark[];
  runs: AgentRun[];
}

type Reviewed = OutcomeOf<'plan-reviewed'>;

/** Reviews every task that has yet to start, part by part, and records each part as a tick would. */
export async function checkPlan(workspace: Workspace, told: Checking): Promise<CheckedPlan> {
  const world = await withLedger(workspace, (ledger) => observe(workspace, ledger, { fetch: true }));
  const unread = world.ledger.unfetched ?? world.roadmap.unread;
  if (unread !== undefined) throw new Error(`The roadmap could not be read as it is now: ${unread}`);
  const reviewers = routeOf('reviewer', world.config);
  if (reviewers.length === 0)
    throw new InputError('No reviewer is enabled. Route one: orchestrator harness route reviewer <alias>');

  const unseen = await unpushedEdits(workspace, world.git);
  if (unseen !== undefined) told.step(`Warning: ${unseen}, or this review will not see them either.`);
  const tasks = unstartedTasks(world);
  const checked: CheckedPlan = { world, reviewed: 0, remarks: [], runs: [] };
  while (checked.reviewed < tasks.length) {
    const work = { ...firstPart(world, tasks.slice(checked.reviewed)), thorough: true };
    const upTo = checked.reviewed + work.tasks.length;
    const which =
      work.tasks.length === tasks.length
        ? plural(upTo, 'task')
        : `tasks ${checked.reviewed + 1} to ${upTo} of ${tasks.length}`;
    const before = checked.runs.length;
    const outcome = await askReviewers(workspace, checked, work, reviewers, { ...told, which });
    await record(workspace, checked, work, { outcome, runs: checked.runs.slice(before) });
    checked.remarks.push(...outcome.remarks);
    checked.reviewed = upTo;
  }
  return checked;
}

/** A reviewer that gives no verdict leaves the list, and the next is asked. */
async function askReviewers(
  workspace: Workspace,
  checked: CheckedPlan,
  work: PlanReviewWork,
  reviewers: Agent[],
  { signal, step, which }: Checking & { which: string },
): Promise<Reviewed> {
  for (let [agent] = reviewers; agent; [agent] = reviewers) {
    const ledger = await workspace.store.load();
    const over = dayExcess(spentSoFar(ledger, undefined, checked.world).today, checked.world.config);
    if (over) throw new Error(`The review is over the budget: ${over}.\nRaise that in ${CONFIG_PATH} to go on.`);
    step(`Asking ${describeAgent(agent)} about ${which}.`);
    try {
      return await askReviewer(workspace, checked, work, agent, signal);
    } catch (error) {
      if (signal.aborted) throw new Error('Interrupted.', { cause: error });
      const why = `${agent.alias} gave no verdict: ${messageOf(error)}`;
      if (reviewers.length === 1)
        throw new Error(`${why}\nTry it with: orchestrator harness test ${agent.alias}`, { cause: error });
      step(why);
      reviewers.shift();
    }
  }
  throw new Error('no reviewer is left');
}

async function askReviewer(
  { root, store }: Workspace,
  { world, runs }: CheckedPlan,
  work: PlanReviewWork,
  agent: Agent,
  signal: AbortSignal,
): Promise<Reviewed> {
  const { config, git, utcOffset } = world;
  const ledger = await store.load();
  const job: Foreground = {
    name: 'check-plan',
    root,
    signal,
    job: { work, slot: spareSlot(ledger), base: git.tip, agents: [agent] },
    // The owner is here and has asked for it, so the budget's amounts apply, and its hours do not.
    config: { ...config, budget: { ...config.budget, stop_at: undefined } },
    base: git.base,
    worktrees: git.worktrees,
    spent: spentSoFar(ledger, undefined, world),
    reading: planReading(world, ledger, work),
  };
  return inForeground(job, (context) =>
    reviewPlan(context, work).finally(async () => {
      runs.push(...context.runs);
      const { contamination: detail, folder } = context;
      await withLedger({ store }, (latest) =>
        store.save({
          ...latest,
          allowance: withSpend(latest.allowance, context.runs, localDay(Date.now(), utcOffset)),
          contamination: latest.contamination ?? (detail ? { task: PLAN_REVIEW, job: folder.id, detail } : undefined),
        }),
      );
    }),
  );
}

async function record(
  { store, clock }: Workspace,
  checked: CheckedPlan,
  work: PlanReviewWork,
  result: Pick<JobResult, 'outcome' | 'runs'>,
): Promise<void> {
  await withLedger({ store }, async (ledger) => {
    const draft = newDraft({ ...checked.world, ledger });
    // The whole plan is being judged anew, so an earlier review's hold goes with the first verdict.
    if (checked.reviewed === 0 && draft.ledger.plan_review) draft.ledger.plan_review.blocks = [];
    recordReview(draft, work, result);
    await store.save(draft.ledger);
    await store.record([
      { at: clock.now(), kind: `${PLAN_REVIEW}-ended`, task: PLAN_REVIEW, message: describeOutcome(result.outcome) },
    ]);
    checked.world = { ...checked.world, ledger: draft.ledger };
  });
}
