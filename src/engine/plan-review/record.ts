import { TASK_BUDGET } from '../../model/allowance.ts';
import type { Job, JobResult, OutcomeOf } from '../../model/job.ts';
import {
  type Doubt,
  emptyPlanReview,
  type PlanReview,
  type PlanReviewWork,
  type Remark,
  reviewKey,
} from '../../model/plan-review.ts';
import type { Draft } from '../draft.ts';
import { sumRuns } from '../settle/finish.ts';
import { digestsOf } from './standing.ts';

type Recording = Pick<Draft<'plan_review'>, 'ledger' | 'roadmap' | 'tasks'>;

/** A review's job is forgotten once its result has been recorded. */
export function settlePlanReview(draft: Draft<'plan_review' | 'baseJobs'>, job: Job): void {
  if (job.work.kind !== 'plan-review' || !job.result) return;
  recordReview(draft, job.work, job.result);
  draft.ledger.baseJobs = draft.ledger.baseJobs.filter((other) => other !== job);
}

/** Takes in how the review of one part has ended. A harness that could not serve costs it nothing. */
export function recordReview(
  draft: Recording,
  work: PlanReviewWork,
  { outcome, runs }: Pick<JobResult, 'outcome' | 'runs'>,
): void {
  const review = (draft.ledger.plan_review ??= emptyPlanReview());
  review.runs = sumRuns([...review.runs, ...runs]);
  if (outcome.kind === 'plan-reviewed') recordVerdict(draft, review, work, outcome);
  else if (outcome.kind === 'lost') review.setbacks.push({});
  else if (outcome.kind === 'failed') review.setbacks.push({ reason: outcome.reason });
  else if (outcome.kind === 'unavailable' && outcome.unavailable.subject === TASK_BUDGET)
    review.setbacks.push({ reason: outcome.unavailable.detail });
}

/** Notes that these tasks need no further review, and forgets those of their files that are done or gone. */
export function markSeen({ ledger, roadmap }: Recording, tasks: PlanReviewWork['tasks']): void {
  const review = (ledger.plan_review ??= emptyPlanReview());
  const open = new Set(roadmap.tasks.flatMap((it) => (it.status === 'done' ? [] : reviewKey(it.id, it.fingerprint))));
  for (const file of new Set(tasks.map((task) => task.file))) {
    const before = review.seen.find((entry) => entry.file === file);
    const added = tasks.flatMap((task) => (task.file === file ? reviewKey(task.id, task.wording) : []));
    const keys = [...new Set([...(before?.keys ?? []), ...added])];
    review.seen = [...review.seen.filter((entry) => entry !== before), { file, keys: keys.filter((k) => open.has(k)) }];
  }
}

function recordVerdict(
  draft: Recording,
  review: PlanReview,
  work: PlanReviewWork,
  { remarks, block }: OutcomeOf<'plan-reviewed'>,
): void {
  const keysOf = (): Set<string> => new Set(review.seen.flatMap(({ keys }) => keys));
  const before = keysOf();
  const wordings = new Map(work.tasks.map(({ id, wording }) => [id, wording]));
  review.setbacks = [];
  // In `check-plan`, a later part's sign-off must not lift an earlier part's BLOCK, so that command clears them itself.
  review.blocks = review.blocks.filter(({ file, words }) => digestsOf(draft, file).words === words);
  if (block === undefined) markSeen(draft, work.tasks);
  else review.blocks.push(...work.files.map(({ file, words }) => ({ file, words, reason: block })));

  const after = keysOf();
  const isKept = ({ task, wording }: Pick<Doubt, 'task' | 'wording'>): boolean =>
    after.has(reviewKey(task, wording)) || !before.has(reviewKey(task, wording));
  // A task that is asked about again keeps its earlier questions only if the reviewer has no new ones.
  const isReplaced = ({ kind, task, settled }: Doubt): boolean =>
    !settled && wordings.has(task) && remarks.some((it) => it.kind === kind && it.task === task);
  review.doubts = review.doubts.filter((doubt) => isKept(doubt) && !isReplaced(doubt));
  review.orders = review.orders.filter(isKept);
  review.missing = review.missing.filter((it) =>
    work.files.every(({ file, ids }) => file !== it.file || ids === it.ids),
  );
  for (const remark of remarks) recordRemark(draft, review, work, remark);
}

/** What is said of a task that was not asked about has no effect, so what the owner has settled stays settled. */
function recordRemark({ tasks }: Recording, review: PlanReview, work: PlanReviewWork, remark: Remark): void {
  const wordingOf = (task: string): string | undefined => work.tasks.find(({ id }) => id === task)?.wording;
  if (remark.kind === 'missing') {
    const { file, line, text } = remark;
    const ids = work.files.find((it) => it.file === file)?.ids;
    const known = review.missing.some((it) => it.file === file && it.line === line && (line > 0 || it.text === text));
    if (ids !== undefined && !known) review.missing.push({ ...remark, ids });
  } else if (remark.kind === 'after') {
    const { task, on } = remark;
    // An older task may need one that is new.
    const wording = wordingOf(task) ?? (wordingOf(on) && tasks.get(task)?.fingerprint);
    if (wording && !review.orders.some((it) => it.task === task && it.on === on && it.wording === wording))
      review.orders.push({ ...remark, wording });
  } else if (remark.kind === 'not-work' || remark.kind === 'question') {
    const { kind, task, text } = remark;
    const wording = wordingOf(task);
    const known = review.doubts.some(
      (it) =>
        it.kind === kind && it.task === task && it.wording === wording && (kind === 'not-work' || it.text === text),
    );
    if (wording !== undefined && !known) review.doubts.push({ kind, task, text, wording });
  }
}
