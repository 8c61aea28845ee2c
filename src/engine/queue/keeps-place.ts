import type { Change } from '../../model/ledger.ts';
import type { WaitReason } from '../../model/plan.ts';
import { brokeOnOthers, mendsClash } from '../change/failures/clash.ts';
import { changeState, factsOf } from '../change/state.ts';
import { type Step, update, wait } from '../change/step.ts';
import { admit } from '../dispatch/start.ts';
import { firstPending } from '../gates/table.ts';
import type { Situation } from '../situation.ts';
import { stackOf } from '../stack/stack.ts';
import { mergeRefusal } from '../troubles.ts';

/** Waits that end by themselves, and soon. */
const BRIEF: WaitReason[] = ['running', 'cap', 'ci', 'base-check', 'backoff', 'forge'];

/** Whether a failure at the front has yet to be blamed on the change or the base: one of the two is being tested again. */
export function awaitsVerdict(steps: Step[]): boolean {
  return steps.some((step) =>
    step.kind === 'wait'
      ? step.delay.remedy === undefined && ['ci', 'base-check'].includes(step.delay.reason)
      : step.kind === 'rerun' || step.kind === 'rerun-base',
  );
}

/**
 * Whether a change that is not fit to merge has a place in the queue all the same, because it is being mended for a
 * clash. Each change that overtook it could undo the mending. It gives the place up while it cannot get on.
 */
export function staysQueuedWhileMended(situation: Situation, change: Change, steps: Step[]): boolean {
  const { now, config, base } = situation;
  const until = steps.some((step) => step.kind === 'start' && mendsClash(step.work))
    ? (change.jobs.at(-1)?.result?.ended_at ?? now) + config.limits.queue_timeout
    : placeKeptUntil(situation, change);
  if (until === undefined || now > until || (base.state === 'red' && change.repairs === undefined)) return false;

  // It would stand in front of the very changes that it waits for.
  if (stackOf(situation, change)) return false;
  const state = changeState(situation, change);
  const { head } = state.facts;
  if (head === undefined || firstPending('owner', situation, { ...state, head })) return false;
  return steps.every((step) => {
    if (step.kind !== 'wait' && step.kind !== 'start') return true;
    const delay = step.kind === 'wait' ? step.delay : admit(situation, step.work, state.task, change);
    return Array.isArray(delay) || (delay.remedy === undefined && BRIEF.includes(delay.reason));
  });
}

/** When the place that a change keeps for its last clash lapses. */
export function placeKeptUntil({ config }: Situation, change: Change): number | undefined {
  const mending = change.jobs.findLast(({ work }) => mendsClash(work));
  return mending && mending.started_at + config.limits.queue_timeout;
}

/** Whether a change in the queue may not be overtaken, having been mended for a clash. */
export function mayNotBeOvertaken(situation: Situation, change: Change): boolean {
  return (placeKeptUntil(situation, change) ?? 0) >= situation.now;
}

/**
 * What stands in for these steps, if they would spend a draft's first review. A change that broke on others is likely to
 * break those that were drafted beside it, and each would then be reviewed twice. So they meet it first, once.
 */
export function beforeFirstReview(
  situation: Situation,
  change: Change,
  steps: Step[],
  front: Change | undefined,
): Step | undefined {
  const { ledger, git } = situation;
  if (!steps.some((step) => step.kind === 'start' && step.work.kind === 'review')) return undefined;
  const isDraft = change.jobs.every(({ work }) => ['implement', 'verify', 'audit'].includes(work.kind));
  if (!isDraft || change.brief !== undefined || change.adopted || stackOf(situation, change)) return undefined;
  const { head, containsTip } = factsOf(situation, change);
  const missed = ledger.finished.some(({ clashed, at }) => clashed && at >= change.started_at);
  if (missed && head !== undefined && !containsTip) return update(head, git.tip);
  if (!front || !brokeOnOthers(front) || !mayNotBeOvertaken(situation, front)) return undefined;
  if (mergeRefusal(ledger, front)) return undefined;
  const detail = `to be reviewed on top of ${front.task}, which is being mended after a clash with ${git.base}`;
  return wait({ reason: 'queue', detail, on: [front.task], until: (placeKeptUntil(situation, front) ?? 0) + 1 });
}
