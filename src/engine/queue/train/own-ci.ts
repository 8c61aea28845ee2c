// A filter on branches or labels may keep a test off candidates, while a check of titles still passes there.
import type { Ci } from '../../../model/forge.ts';
import type { Change } from '../../../model/ledger.ts';
import { type ChangeWithHead, pullOf } from '../../change/state.ts';
import type { Draft } from '../../draft.ts';
import { sameChange } from '../../gates/evidence.ts';

/** It is remembered because an update starts the change's own CI afresh. */
export function noteOwnCi(draft: Draft<'changes'>, change: Change): void {
  const pull = pullOf(draft, change);
  if (pull?.ci.state === 'pass') change.ci_passed = { head: pull.head, checks: pull.ci.passed ?? [] };
}

/** A candidate's CI is only a pass if it ran every check that the change's own did. */
export function heldToOwnCi({ change, head }: ChangeWithHead, ci: Ci): Ci {
  if (ci.state !== 'pass') return ci;
  const own = change.ci_passed;
  if (!own || !sameChange(change, head).includes(own.head)) return { ...ci, state: 'pending' };
  const checks = own.checks.filter((name) => !ci.passed?.includes(name));
  return checks.length === 0 ? ci : { ...ci, state: 'silent', checks };
}
