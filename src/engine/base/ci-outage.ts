import { pauseAfter } from '../../model/trouble.ts';
import type { Draft } from '../draft.ts';
import { rerunStep } from '../gates/reruns.ts';
import { behindForge, halt } from '../situation.ts';

/** CI that fails on a tip which it has passed may be up against an outage, so it is run again for as long as it fails. */
export function followBaseCi(draft: Draft<'base' | 'changes'>): void {
  const { ledger, git, snapshot, now } = draft;
  if (!snapshot?.hosted || behindForge(draft)) return;
  const { base } = ledger;
  const { ci } = snapshot.base;
  const passed = base.ci_passed?.sha === git.tip ? base.ci_passed : undefined;
  if (ci.state === 'pass') {
    // What failed meanwhile gets its reruns afresh.
    if (passed?.failing) for (const owner of [base, ...ledger.changes]) owner.rerun = undefined;
    base.ci_passed = { sha: git.tip };
  }
  if (!passed || ci.state !== 'fail' || rerunStep(draft, ci, git.tip, base.rerun)) return;
  base.ci_passed = { sha: git.tip, failing: true };
  if (base.rerun?.sha !== git.tip || ci.attempt === undefined || halt(draft)) return;
  const count = Math.max(base.rerun.count ?? 1, draft.config.limits.check_reruns) + 1;
  if (now < base.rerun.at + pauseAfter('job', count)) return;
  base.rerun = { sha: git.tip, attempt: ci.attempt, at: now, count };
  draft.actions.push({ kind: 'rerun', sha: git.tip, attempt: ci.attempt });
}
