import { ForgeError, type MergeRequest, type MergeResult, type Pull } from '../../model/forge.ts';
import { squashBody } from '../../model/message/inert.ts';
import { oneLine } from '../../model/text/text.ts';
import { answered } from './api-errors.ts';

/** How a pull request and its base stand right now. */
export interface Standing {
  pull: Pick<
    Pull,
    'title' | 'state' | 'head' | 'branch' | 'fork' | 'draft' | 'mergeable' | 'mergeCommit' | 'inMergeQueue'
  >;
  baseSha: string;
  /** The base's rules want the branch up to date, and it is not. */
  outdated?: boolean;
  /** Set if the base has a merge queue. */
  mergeQueue?: unknown;
}

export interface MergeSteps<Seen extends Standing> {
  read(): Promise<Seen | undefined>;
  /** Asks for the merge, with the head pinned. */
  ask(message: { title: string; body: string }, seen: Seen): Promise<unknown>;
}

/** Refusals that pass by themselves. */
const PASSING = /branch was modified|try again later|merge already in progress/i;

/** No reply to a merge is believed, neither a yes nor a no: the pull request is read before and after. */
export async function mergeAndConfirm<Seen extends Standing>(
  request: MergeRequest,
  steps: MergeSteps<Seen>,
): Promise<MergeResult> {
  const before = await steps.read();
  if (!before) return { state: 'moved' };
  const early = outcome(request, before);
  if (early) return early;

  const corrected = request.titled !== undefined && oneLine(before.pull.title) !== request.titled;
  const title = oneLine(corrected ? before.pull.title : request.title, 240);
  const message = { title: `${title} (#${request.number})`, body: squashBody(request) };
  const failure = await steps.ask(message, before).then(
    () =>
      new ForgeError(`The merge of #${request.number} was accepted, but does not show yet. The next tick looks again.`),
    (error: unknown) => error,
  );
  const after = await steps.read();
  const result = after && outcome(request, after);
  if (result) return result;
  if (!answered(failure, 403, 404, 405, 409, 422)) throw failure;
  if (failure.status === 409 || PASSING.test(failure.said)) return { state: 'moved' };
  // The answer to a conflict is an update, and that is what such a branch needs.
  if (after?.outdated || /head branch is behind/i.test(failure.said)) return { state: 'conflict', outdated: true };
  // While GitHub works out whether it can merge, it says that it cannot.
  if (after?.pull.mergeable === 'unknown' && /not mergeable/i.test(failure.said)) return { state: 'moved' };
  return {
    state: 'refused',
    reason:
      `The forge refused to merge #${request.number}: ${failure.said || failure.status}. ` +
      `Meet that rule of ${request.base}, let the token's account merge there, or merge it by hand.`,
  };
}

function outcome(request: MergeRequest, { pull, baseSha, mergeQueue }: Standing): MergeResult | undefined {
  if (pull.head !== request.head || pull.branch !== request.branch || pull.fork) return { state: 'moved' };
  if (pull.state === 'merged' && pull.mergeCommit) return { state: 'merged', commit: pull.mergeCommit };
  if (pull.inMergeQueue) return { state: 'queued' };
  // No forge can pin the base, so this look just before the merge is all that guards it.
  const elsewhere = request.enqueue ? !mergeQueue : baseSha !== request.baseSha;
  if (pull.state !== 'open' || pull.draft || elsewhere) return { state: 'moved' };
  return pull.mergeable === 'conflict' ? { state: 'conflict' } : undefined;
}
