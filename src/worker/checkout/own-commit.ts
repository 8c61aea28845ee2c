import { commitToPush } from '../../git/signing.ts';
import { wordingFor } from '../../git/wording.ts';
import { ownMessage } from '../../model/message/branch.ts';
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
