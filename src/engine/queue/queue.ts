import type { Change } from '../../model/ledger.ts';
import type { Delay } from '../../model/plan.ts';
import { coolingDown } from '../agents/cooldowns.ts';
import { waitForRepair } from '../change/fix.ts';
import type { Progress } from '../change/next-steps.ts';
import { start, type Step, update, wait } from '../change/step.ts';
import { isRunning } from '../dispatch/jobs.ts';
import { runnerDelay } from '../dispatch/runners.ts';
import { behindForge, type Draft, halt } from '../draft.ts';
import { hardwareKey } from '../gates/evidence.ts';
import { needsHardware } from '../gates/protected.ts';

type Ready = Extract<Progress, { stage: 'ready' }>;

/** The first update brings the front up to date. Each further one is a restart, and it is allowed two. */
const FRONT_UPDATES = 3;

/** Gives one change the front of the merge queue, and returns the queue in order. */
export function arrangeQueue(draft: Draft, progress: ReadonlyMap<Change, Progress>): Change[] {
  const { ledger, now } = draft;
  const queue: Change[] = [];
  for (const [change, state] of progress) {
    const keepsPlace = state.stage === 'testing' && ledger.front?.task === change.task;
    if (state.stage === 'ready') change.queued_at ??= now;
    if (keepsPlace || (state.stage === 'ready' && !keptOut(draft, state))) queue.push(change);
  }

  let front = queue.find((change) => change.task === ledger.front?.task);
  if (front && !halt(draft) && hasHadItsTurn(draft, progress.get(front))) {
    front.queued_at = now + 1;
    front = undefined;
  }
  const rank = (change: Change): number => (change === front ? 0 : change.lastFailure?.kind === 'refused' ? 2 : 1);
  queue.sort((a, b) => rank(a) - rank(b) || (a.queued_at ?? now) - (b.queued_at ?? now));
  if (!front && !halt(draft)) ledger.front = queue[0] && { task: queue[0].task, since: now, updates: 0 };
  return queue;
}

/** What a change that has passed its own gates does in the queue. */
export function queueStep(draft: Draft, ready: Ready, queue: Change[]): Step {
  const { change, head } = ready.subject;
  const { config, git } = draft;
  const outside = keptOut(draft, ready);
  if (outside) return wait(outside);
  const front = queue[0];
  if (front && front !== change)
    return wait({ reason: 'queue', detail: `queued behind ${front.task}`, on: [front.task] });
  if (behindForge(draft)) return wait({ reason: 'forge', detail: `${git.base} has just moved`, until: draft.now });
  if (needsUpdate(draft, ready)) return update(head, git.tip);
  if (config.hardware && lacksHardware(draft, ready)) {
    return start({ kind: 'hardware', sha: head, key: hardwareKey(config.hardware) });
  }
  return { kind: 'merge', sha: head };
}

/** Why a change may not have the front, where it would only be in the way. */
function keptOut(draft: Draft, ready: Ready): Delay | undefined {
  if (draft.base.state === 'red' && ready.subject.change.repairs === undefined) return waitForRepair(draft).delay;
  if (!lacksHardware(draft, ready)) return undefined;
  const rig = coolingDown(draft.ledger.allowance, 'hardware', draft.now);
  // A gate that is already on its runner is not held up by what befell other jobs there.
  const submitted = ready.subject.change.jobs.some(isRunning);
  if (!rig) return submitted ? undefined : runnerDelay(draft, draft.config.hardware?.runner);
  return { reason: 'cooldown', detail: `the hardware is unavailable: ${rig.detail}`, until: rig.until };
}

function hasHadItsTurn(draft: Draft, state: Progress | undefined): boolean {
  const { since = 0, updates = 0 } = draft.ledger.front ?? {};
  const late = draft.now - since > draft.config.limits.queue_timeout;
  if (state?.stage !== 'ready') return late;
  return needsUpdate(draft, state) ? late || updates >= FRONT_UPDATES : late && lacksHardware(draft, state);
}

function needsUpdate({ config }: Draft, { subject }: Ready): boolean {
  const { change, facts, head, pull } = subject;
  const conflicts =
    pull?.mergeable === 'conflict' || (change.lastFailure?.kind === 'conflict' && change.lastFailure.sha === head);
  return !facts.containsTip && (config.merge.up_to_date || conflicts);
}

function lacksHardware({ config }: Draft, { subject, evidence }: Ready): boolean {
  const diff = evidence.verify?.diff;
  return !evidence.hardware?.pass && (!diff || needsHardware(subject, diff, config));
}
