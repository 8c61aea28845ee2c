import { CI } from '../../model/allowance.ts';
import type { Ci } from '../../model/forge.ts';
import type { Rerun } from '../../model/ledger.ts';
import { someOf } from '../../model/text/text.ts';
import { HOUR } from '../../model/time.ts';
import { isPaused, troubleWith, withFailure, withoutTrouble } from '../../model/trouble.ts';
import type { Draft } from '../draft.ts';
import { halt } from '../situation.ts';

/** A commit that CI runs on, and where its reruns are recorded. */
interface Tested {
  owner: { rerun?: Rerun } | undefined;
  sha: string;
  ci: Ci;
  about: { task?: string; candidate?: true };
}

const USUAL_CAUSE = 'The usual cause is used-up Actions minutes or a spending limit, so look at the billing page';

/** CI that never ran a step is the forge's fault. It is asked for again after each pause, and uses none of a commit's reruns. */
export function rerunUnstartedCi(draft: Draft<'troubles' | 'changes' | 'base'>): void {
  const { ledger, snapshot, now } = draft;
  if (!snapshot?.hosted || halt(draft)) return;
  const pullsOf = (owner: { pr?: number; rerun?: Rerun } | undefined, task: string, candidate?: true): Tested[] =>
    snapshot.pulls
      .filter(({ number, state }) => number === owner?.pr && state === 'open')
      .map(({ head, ci }) => ({ owner, sha: head, ci, about: { task, candidate } }));
  const commits: Tested[] = [
    ...ledger.changes.flatMap((change) => [
      ...pullsOf(change, change.task),
      ...pullsOf(change.candidate, change.task, true),
    ]),
    { owner: ledger.base, sha: draft.git.tip, ci: snapshot.base.ci, about: {} },
  ];
  const unstarted = commits.filter(({ ci }) => ci.unstarted);
  const trouble = troubleWith(ledger, 'job', CI);
  if (unstarted.length === 0) {
    // What has just been rerun is pending for a moment, whether it will start or not.
    const unsure = trouble && now < trouble.until + HOUR / 2 && commits.some(({ ci }) => ci.state === 'pending');
    if (!unsure) ledger.troubles = withoutTrouble(ledger, CI, 'job');
    return;
  }
  if (isPaused(trouble, now)) return;

  const detail = `${someOf([...new Set(unstarted.flatMap(({ ci }) => ci.checks))])} failed without running a step. ${USUAL_CAUSE}`;
  ledger.troubles = withFailure(ledger, { action: 'job', subject: CI, cause: 'limit', detail, at: now });
  for (const { owner, sha, ci, about } of unstarted) {
    if (!owner || ci.attempt === undefined) continue;
    owner.rerun = { sha, attempt: ci.attempt, at: now, count: owner.rerun?.sha === sha ? owner.rerun.count : 0 };
    draft.actions.push({ kind: 'rerun', sha, attempt: ci.attempt, ...about });
  }
}
