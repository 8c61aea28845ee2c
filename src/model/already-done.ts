import type { Task } from './task.ts';

/** Agents are told to say "done already". These are their other ways to say it. */
const NEEDLESS =
  /\balready\b|\bno (\w+ )?(changes?|edits?|work) (\w+ )?(needed|required|necessary)\b|\bnothing (\w+ )?to (do|change)\b/i;

/**
 * Whether a task whose agents changed nothing is put to the gates as already done. That only earns it a hearing: its
 * checks, its proofs and a reviewer decide. A bare "done", with no proof to run, is an agent that did not work.
 */
export function mayBeDoneAlready(task: Task, summaries: string[]): boolean {
  if (!canEndUnchanged(task)) return false;
  return task.proofs.some(({ command }) => command !== undefined) || summaries.some((said) => NEEDLESS.test(said));
}

/** Only a task that a file, a tracker or the ledger lists has anywhere to be called done. A repair of the base has not. */
export function canEndUnchanged({ file, tracker, fix }: Task): boolean {
  return file !== '' || tracker !== undefined || fix !== undefined;
}
