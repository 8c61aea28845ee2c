// What the queue keeps of the steps that are taken, and of what the forge says.
import type { Change } from '../../model/ledger.ts';
import type { Action, ActionResult } from '../../model/plan.ts';
import { withFailure } from '../../model/trouble.ts';
import { pullOf } from '../change/state.ts';
import type { Step } from '../change/step.ts';
import type { Draft, Editing } from '../draft.ts';

/** Records the intent of a step that has been taken. */
export function recordQueueStep({ ledger }: Draft<'front' | 'changes'>, change: Change, step: Step): void {
  if (step.kind === 'merge') change.merging = step.sha;
  if (step.kind === 'publish-candidate' && change.candidate?.branch !== step.branch)
    change.candidate = { branch: step.branch };
  if (step.kind === 'start' && step.work.kind === 'update' && ledger.front?.task === change.task)
    ledger.front.updates++;
}

/** Records an action that did not fail. */
export function recordQueueResult(
  { train, changes }: Editing<'train' | 'changes'>,
  action: Action,
  result: ActionResult,
  at: number,
): void {
  if (train && action.kind === 'discard')
    train.branches = train.branches?.filter(({ branch }) => branch !== action.branch);
  const change = changes.find(({ task }) => task === action.task);
  if (!change) return;
  if (action.kind === 'publish-candidate' && result.kind === 'published')
    change.candidate = { branch: action.branch, pr: result.number, url: result.url, at };
  if (action.kind === 'dequeue') change.enqueued = undefined;
  if (action.kind !== 'merge' || result.kind !== 'merge') return;
  if (result.result.state === 'queued') change.enqueued = { sha: action.sha, at };
  if (train && result.result.state === 'conflict' && result.result.outdated) train.outdated_at = at;
}

/** A change that the forge's own queue took, and neither holds nor has merged, was thrown out. It does not say why. */
export function noteThrownOut(draft: Draft<'changes' | 'troubles'>): void {
  const { ledger } = draft;
  for (const change of ledger.changes) {
    const pull = change.enqueued && pullOf(draft, change);
    if (!change.enqueued || !pull || pull.inMergeQueue || pull.state === 'merged') continue;
    const detail = "it was handed to the forge's merge queue, which did not merge it";
    const failure = { action: 'merge', subject: change.task, cause: 'unknown', detail } as const;
    ledger.troubles = withFailure(ledger, { ...failure, ...change.enqueued });
    change.enqueued = undefined;
  }
}

/** Remembers the checks that passed on the change's own head, because an update starts its CI afresh. */
export function noteOwnCi(draft: Draft<'changes'>, change: Change): void {
  const pull = pullOf(draft, change);
  if (pull?.ci.state === 'pass') change.ci_passed = { head: pull.head, checks: pull.ci.passed ?? [] };
}
