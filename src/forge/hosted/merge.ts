import { ForgeError, type MergeRequest, type MergeResult, type Pull } from '../../model/forge.ts';
import { squashBody } from '../../model/message/inert.ts';
import { oneLine } from '../../model/text/text.ts';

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
  /** What comes before a pull request's number. */
  sign: string;
  read(): Promise<Seen | undefined>;
  /** Asks for the merge, with the head pinned. */
  ask(message: { title: string; body: string }, seen: Seen): Promise<unknown>;
  /** Why it has not merged. Throws a failure that is no refusal. */
  refusal(failure: unknown, after: Seen | undefined): 'passing' | 'outdated' | { rule: string };
}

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
  const name = `${steps.sign}${request.number}`;
  const message = { title: `${title} (${name})`, body: squashBody(request) };
  const failure = await steps.ask(message, before).then(
    () => new ForgeError(`The merge of ${name} was accepted, but does not show yet. The next tick looks again.`),
    (error: unknown) => error,
  );
  const after = await steps.read();
  const result = after && outcome(request, after);
  if (result) return result;
  const refusal = steps.refusal(failure, after);
  if (refusal === 'passing') return { state: 'moved' };
  // The answer to a conflict is an update, and that is what such a branch needs.
  if (refusal === 'outdated') return { state: 'conflict', outdated: true };
  return {
    state: 'refused',
    reason:
      `The forge refused to merge ${name}: ${refusal.rule}. ` +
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
