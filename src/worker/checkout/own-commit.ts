import { authorsMessage } from '../../git/own/seal.ts';
import { commitToPush } from '../../git/signing.ts';
import { wordingFor } from '../../git/wording.ts';
import { screenedText } from '../../harness/secrets.ts';
import { conformed, ownMessage } from '../../model/message/branch.ts';
import { assignmentOf, type JobContext } from '../context.ts';

/** A commit of the orchestrator's own for the task's branch, worded by `ownMessage`. It moves no ref. */
export async function ownCommit(
  context: JobContext,
  tree: string,
  parents: string[],
  plain: string,
  conventional?: string,
): Promise<string> {
  const { root, spec } = context;
  const wording = await wordingFor(root, spec.config, assignmentOf(context).task);
  return commitToPush(root, tree, parents, ownMessage(wording, plain, conventional));
}

/** One commit on `parents` with the files of `head`, in the words of those who wrote its commits beyond `known`. It moves no ref. */
export async function asOneCommit(
  context: JobContext,
  head: string,
  known: string[],
  parents: string[],
): Promise<string> {
  const { root, spec } = context;
  const { task } = assignmentOf(context);
  const wording = await wordingFor(root, spec.config, task);
  const authored = await authorsMessage(root, head, known);
  const message = authored
    ? conformed(wording, authored, false, [])
    : ownMessage(wording, `${task.id}: ${task.title}`, task.title);
  return commitToPush(root, `${head}^{tree}`, parents, await screenedText(message, spec.config, root));
}
