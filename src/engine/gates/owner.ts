import type { Change } from '../../model/ledger.ts';
import { short } from '../../model/text/text.ts';
import { wait } from '../change/step.ts';
import { decisionOn } from '../situation.ts';
import { sameChange } from './evidence.ts';
import type { Gate } from './gate.ts';

export const holdGate: Gate = {
  stage: 'owner',
  pending({ ledger }, { change: { task } }) {
    if (!decisionOn(ledger, task)?.held) return undefined;
    return wait({ reason: 'held', detail: 'held by the owner', remedy: { verb: 'release', task } });
  },
};

export const approvalGate: Gate = {
  stage: 'owner',
  pending({ config }, { change, head }) {
    if (config.merge.auto || isApproved(change, head)) return undefined;
    const detail = `${short(head)} is ready, and merge.auto is off`;
    return wait({ reason: 'approval', detail, remedy: { verb: 'approve', task: change.task } });
  },
  words: (change, head) => (isApproved(change, head) ? 'approved by the owner' : undefined),
};

export function isApproved(change: Change, head: string): boolean {
  return sameChange(change, head).some((sha) => change.approved.includes(sha));
}
