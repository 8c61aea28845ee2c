import type { Delay } from '../../model/plan.ts';
import { someOf } from '../../model/text.ts';
import { formatDuration } from '../../model/time.ts';
import type { Draft } from '../draft.ts';
import { commandLine } from '../owner/command-line.ts';
import { type Step, update, wait } from '../change/step.ts';
import type { ChangeState, ChangeWithHead } from '../change/state.ts';

/** What must be dealt with before a review is spent on a published change. */
export function forgeObjection({ git }: Draft, { change, facts, head, pull }: ChangeWithHead): Step | undefined {
  if (pull?.draft) {
    const detail = `pull request #${pull.number} is a draft. Mark it ready on the forge`;
    return wait({ reason: 'draft', detail, command: commandLine('why', change.task) });
  }
  // No CI runs on a conflicting pull request, so waiting for it would be for ever.
  const untested = pull?.ci.state === 'pending' || pull?.ci.state === 'silent';
  if (pull?.head === head && pull.mergeable === 'conflict' && untested && !facts.containsTip)
    return update(head, git.tip);
  return undefined;
}

/** What the forge has yet to say about a published head. */
export function forgeDelay(draft: Draft, subject: ChangeWithHead): Delay | undefined {
  const { change, pull } = subject;
  const command = commandLine('why', change.task);
  const awaited = awaitedFromForge(subject);
  if (awaited !== undefined) {
    const limit = draft.config.limits.ci_timeout;
    const until = Math.max(change.pushed?.at ?? 0, change.rerun?.at ?? 0) + limit;
    if (draft.now < until || !draft.snapshot) return { reason: 'ci', detail: awaited, until };
    const remedy =
      pull?.ci.state === 'silent' ? 'If the repository has no CI, set ci: none' : 'Look at it on the forge';
    return { reason: 'ci', detail: `after ${formatDuration(limit)}, still ${awaited}. ${remedy}`, command };
  }
  if (pull?.awaitsHuman || pull?.requestedChanges) {
    return {
      reason: 'human-review',
      detail: `pull request #${pull.number} needs a person's approval on the forge`,
      command,
    };
  }
  return undefined;
}

export function forgeQueueDelay({ now, config }: Draft, { change }: ChangeState): Delay {
  const limit = config.limits.queue_timeout;
  const until = (change.lastFailure?.at ?? change.pushed?.at ?? change.started_at) + limit;
  if (now < until) return { reason: 'ci', detail: "in the forge's merge queue", until };
  const detail = `after ${formatDuration(limit)}, still in the forge's merge queue. Look at it on the forge`;
  return { reason: 'ci', detail, command: commandLine('why', change.task) };
}

function awaitedFromForge({ facts, head, pull }: ChangeWithHead): string | undefined {
  if (pull?.state !== 'open' || pull.head !== head) return 'waiting for the forge to catch up';
  const { state, checks } = pull.ci;
  if (state === 'silent') return 'waiting for a check to run';
  if (state !== 'pass' && state !== 'off') return `waiting for CI${checks.length > 0 ? `: ${someOf(checks)}` : ''}`;
  // A head that contains the tip cannot conflict with it: the forge has not recomputed yet.
  const undecided = pull.mergeable === 'unknown' || (pull.mergeable === 'conflict' && facts.containsTip);
  return undecided ? 'waiting for the forge to work out whether it merges' : undefined;
}
