import type { ChangeWithHead } from '../change/state.ts';
import { type Step, update } from '../change/step.ts';
import type { Situation } from '../situation.ts';
import { deliveryTrouble } from '../troubles.ts';

/** What a ready change does where the forge's own queue tests each change on top of those ahead of it. */
export function handOver(situation: Situation, state: ChangeWithHead): Step {
  const { facts, head, pull } = state;
  const stuck = wasThrownOut(situation, state) || pull?.mergeable === 'conflict';
  return stuck && !facts.containsTip ? update(head, situation.git.tip) : { kind: 'merge', sha: head, enqueue: true };
}

/** The forge does not say why its queue threw a head out. After an update, the cause shows and can be mended. */
export function wasThrownOut({ snapshot, ledger }: Situation, { change, head }: ChangeWithHead): boolean {
  const trouble = deliveryTrouble(ledger, change);
  return snapshot?.demands?.queue === true && trouble?.sha === head && trouble.cause !== 'refused';
}
