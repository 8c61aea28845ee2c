import type { Config } from '../../config/config.ts';
import { describeAnswer } from '../../model/audit.ts';
import type { Diff } from '../../model/job.ts';
import type { Change } from '../../model/ledger.ts';
import { matcher } from '../../model/path-kinds.ts';
import { short, someOf } from '../../model/text/text.ts';
import { isPlainRevert } from '../change/revert.ts';
import { wait } from '../change/step.ts';
import { decisionOn } from '../situation.ts';
import { auditFindings, needsOwner } from './audit.ts';
import { sameChange } from './evidence.ts';
import type { Gate } from './gate.ts';
import { diffOf } from './verify.ts';

/** Some edits are not even pushed until the owner has approved them. */
export const protectedGate: Gate = {
  stage: 'local',
  pending(situation, state) {
    const { change, head } = state;
    const diff = diffOf(situation, state);
    const asked = isPlainRevert(change, head) && { deletedTests: [], skips: [] };
    if (!diff || isApproved(change, head)) return undefined;
    const findings = auditFindings(situation, state).filter((finding) => needsOwner(finding, situation.config));
    const holds = [...holdsOn({ ...diff, ...asked }, situation.config), ...findings.map(describeAnswer)];
    if (holds.length === 0) return undefined;
    return wait({
      reason: 'protected',
      detail: `${short(head)} ${holds.join(', and ')}`,
      remedy: { verb: 'approve', task: change.task },
    });
  },
};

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

function isApproved(change: Change, head: string): boolean {
  return sameChange(change, head).some((sha) => change.approved.includes(sha));
}

/** What in a diff only the owner may allow. */
function holdsOn(diff: Diff, config: Config): string[] {
  const guarded = diff.files.filter(matcher(config.protected));
  return [
    guarded.length > 0 && `edits protected ${someOf(guarded)}`,
    diff.deletedTests.length > 0 && `deletes the tests in ${someOf(diff.deletedTests)}`,
    diff.submodules?.length && `moves the submodule ${someOf(diff.submodules)}, whose commit must be pushed`,
    diff.skips.length > 0 && `adds a skip or only marker to ${someOf(diff.skips)}`,
  ].filter((hold) => typeof hold === 'string');
}
