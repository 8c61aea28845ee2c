import type { ChangeWithHead } from '../change/state.ts';
import { type Step, update } from '../change/step.ts';
import type { Situation } from '../situation.ts';

/** What a ready change does where the forge's own queue tests each change on top of those ahead of it. */
export function handOver({ git }: Situation, { change, facts, head, pull }: ChangeWithHead): Step {
  // The forge does not say why it threw a change out. On the change's own head, the cause shows and can be mended.
  const thrownOut = change.lastFailure?.sha === head && change.lastFailure.kind !== 'refused';
  if (!facts.containsTip && (thrownOut || pull?.mergeable === 'conflict')) return update(head, git.tip);
  return { kind: 'merge', sha: head, enqueue: true };
}
