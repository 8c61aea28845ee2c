import type { Task } from './task.ts';

/**
 * Whether a task whose agents changed nothing is put to the gates as already done. That only earns it a hearing: its
 * checks, its proofs and a reviewer decide. A bare "done", with no proof to run, is an agent that did not work.
 */
export function mayBeDoneAlready(task: Task, summaries: string[]): boolean {
  // With no mark to make, there would be nothing to merge.
  if (task.file === '') return false;
  return (
    task.proofs.some(({ command }) => command !== undefined) || summaries.some((said) => /\balready\b/i.test(said))
  );
}
