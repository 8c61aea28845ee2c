// What the reviews so far mean for the roadmap as it is now.
import { digest } from '../../model/digest.ts';
import { type Doubt, type Order, type PlanReview, reviewKey } from '../../model/plan-review.ts';
import type { Task } from '../../model/task.ts';
import { cancelledTasks, decisionOn, type Situation } from '../situation.ts';

type Reading = Pick<Situation, 'roadmap' | 'ledger'>;
type Listing = Pick<Situation, 'tasks' | 'ledger'>;

/** The open tasks that a review can still keep from starting. */
export function unstartedTasks({ roadmap, ledger }: Reading): Task[] {
  const started = new Set(ledger.changes.map(({ task }) => task));
  const cancelled = cancelledTasks(ledger);
  return roadmap.tasks.filter(
    ({ id, status, fix }) => status === 'open' && !fix && !started.has(id) && !cancelled.has(id),
  );
}

/** The new and reworded tasks of each file in which one of them is loose. Only the loose ones wait for the review. */
export function unreviewedTasks(reading: Reading): Task[] {
  if (!reading.roadmap.tasks.some(({ loose }) => loose)) return [];
  const seen = new Set(reading.ledger.plan_review?.seen.flatMap(({ keys }) => keys));
  const fresh = unstartedTasks(reading).filter(({ id, fingerprint }) => !seen.has(reviewKey(id, fingerprint)));
  const files = new Set(fresh.flatMap(({ loose, file }) => (loose ? file : [])));
  return fresh.filter(({ file }) => files.has(file));
}

/** Neither digest changes when a task is marked done. */
export function digestsOf({ roadmap }: Pick<Situation, 'roadmap'>, file: string): { ids: string; words: string } {
  const tasks = roadmap.tasks.filter((task) => task.file === file);
  return {
    ids: digest(tasks.map(({ id }) => id)),
    words: digest([tasks[0]?.groundRules, tasks.map(({ id, fingerprint }) => reviewKey(id, fingerprint))]),
  };
}

export function standingBlocks(reading: Reading): PlanReview['blocks'] {
  return (reading.ledger.plan_review?.blocks ?? []).filter(
    ({ file, words }) =>
      digestsOf(reading, file).words === words && unstartedTasks(reading).some((task) => task.file === file),
  );
}

export function standingMissing(reading: Reading): PlanReview['missing'] {
  const open = reading.ledger.plan_review?.missing.filter(({ settled }) => !settled) ?? [];
  const now = new Map([...new Set(open.map(({ file }) => file))].map((file) => [file, digestsOf(reading, file).ids]));
  return open.filter(({ file, ids }) => now.get(file) === ids);
}

/** Whether a remark is unsettled, and about its task as that is worded now. */
export function stands({ tasks, ledger }: Listing, { task, wording, settled }: Doubt | Order): boolean {
  const listed = tasks.get(task);
  if (settled || listed?.status !== 'open' || listed.fingerprint !== wording) return false;
  return !ledger.changes.some((change) => change.task === task);
}

export function doubtsAbout(listing: Listing, task: string): Doubt[] {
  return listing.ledger.plan_review?.doubts.filter((doubt) => doubt.task === task && stands(listing, doubt)) ?? [];
}

/** The tasks that the reviewer takes for no work. */
export function wishesOf(listing: Listing): Set<string> {
  const doubts = listing.ledger.plan_review?.doubts ?? [];
  return new Set(doubts.flatMap((doubt) => (doubt.kind === 'not-work' && stands(listing, doubt) ? doubt.task : [])));
}

export function ordersOf(listing: Listing, task: string): Order[] {
  return listing.ledger.plan_review?.orders.filter((order) => order.task === task && stands(listing, order)) ?? [];
}

/** The added prerequisites that will never be done. No line of the roadmap has them, so the owner lifts them by command. */
export function hopelessOrders(listing: Listing, task: string): Order[] {
  return ordersOf(listing, task).filter(({ on }) => {
    const status = listing.tasks.get(on)?.status;
    return status === 'skipped' || (status === 'open' && decisionOn(listing.ledger, on)?.cancelled);
  });
}

export function describeDoubt({ kind, text }: Pick<Doubt, 'kind' | 'text'>): string {
  return kind === 'question'
    ? `the plan's reviewer asks: ${text}`
    : `the plan's reviewer takes it for no work: ${text}`;
}
