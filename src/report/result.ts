import { routeOf } from '../config/agents/routes.ts';
import { acceptanceOf, fixesFrom, type Scope, scopeOf } from '../engine/done/acceptance.ts';
import { fixState, withFixes } from '../engine/done/fixes.ts';
import { standingProofs } from '../engine/done/proofs.ts';
import type { View } from '../engine/ports.ts';
import type { Acceptance } from '../model/done.ts';
import { oneLine, short, someOf } from '../model/text/text.ts';

/** Whether finished work still holds, and meets its goal. Part of `status --json`, so its keys are a public contract. */
export interface ResultJson {
  proofs: Array<{
    command: string;
    tasks: string[];
    state: 'holds' | 'broken' | 'retired' | 'not-run';
    broken_by?: string;
    why?: string;
  }>;
  /** The whole first, then each phase that has been tested. */
  acceptance: Array<{
    phase?: string;
    goals: string[];
    state: Acceptance['state'];
    sha?: string;
    job?: string;
    reason?: string;
    open: string[];
  }>;
}

export function resultJson({ world, plan: { ledger, awaited } }: View): ResultJson {
  const roadmap = withFixes(world.roadmap, ledger);
  const proofs = standingProofs({ roadmap, ledger }).map(({ command, tasks, retired, broken, held, merged_at }) => {
    const seen = held || merged_at !== undefined ? 'holds' : 'not-run';
    const state = retired ? 'retired' : broken ? 'broken' : seen;
    return { command, tasks, state, broken_by: broken?.by, why: retired?.why } as const;
  });
  const standing = (scope: Scope): ResultJson['acceptance'][number] => {
    const last = acceptanceOf(ledger, scope);
    const open = last ? fixesFrom(ledger, last).filter((fix) => fixState(ledger, fix) === 'open') : [];
    const { state = 'not-tried', sha, job, reason = awaited?.detail } = last ?? {};
    return { phase: scope.phase, goals: scope.goals, state, sha, job, reason, open: open.map(({ task }) => task) };
  };
  const phases = ledger.done?.acceptances?.flatMap(({ phase }) => phase ?? []) ?? [];
  const tested = phases
    .map((phase) => standing(scopeOf({ roadmap, ledger }, phase)))
    .filter(({ job }) => job !== undefined);
  return { proofs, acceptance: [standing(scopeOf({ roadmap, ledger })), ...tested] };
}

/** The same in sentences. Retirements from before `since` are only counted. */
export function resultLines(view: View, since = 0): string[] {
  const { proofs, acceptance } = resultJson(view);
  const [whole] = acceptance;
  const told = whole?.state === 'accepted' ? [whole] : acceptance;
  // A project with no goal and no tester hears only at its end that nobody has tried it.
  const asked = routeOf('tester', view.world.config).length > 0 || whole?.goals.length || view.plan.finished;
  return [...(asked ? told.map((one) => acceptanceLine(view, one)) : []), ...proofLines(view, proofs, since)];
}

function acceptanceLine(
  { world }: View,
  { phase, state, sha = '', reason, open }: ResultJson['acceptance'][number],
): string {
  const subject = phase === undefined ? 'The goal' : `The goal of "${phase}"`;
  const why = reason ? `: ${oneLine(reason, 200).replace(/\.$/, '')}` : '';
  if (state === 'not-tried') {
    const unmapped = routeOf('tester', world.config).length === 0 ? ': roles.tester is not set' : '';
    return `${subject} is not tried as a whole${why || unmapped}.`;
  }
  if (state === 'open')
    return `${subject} was not met at ${short(sha)}${why}.${open.length > 0 ? ` Open: ${someOf(open, 5)}.` : ''}`;
  return `${subject} was accepted at ${short(sha)}${sha === world.git.tip ? '' : `, and ${world.git.base} has moved since`}.`;
}

function proofLines({ plan: { ledger } }: View, proofs: ResultJson['proofs'], since: number): string[] {
  if (proofs.length === 0) return [];
  const count = (wanted: string): number => proofs.filter(({ state }) => state === wanted).length;
  const [standing, { why: unrun } = {}] = [proofs.length - count('retired'), ledger.done?.proved];
  const rest = [
    count('not-run') > 0 && `${count('not-run')} not run yet`,
    count('retired') > 0 && `${count('retired')} retired`,
    unrun !== undefined && `their last run gave no result (${oneLine(unrun, 160)})`,
  ];
  const old = new Set(
    ledger.done?.proofs?.flatMap(({ command, retired }) => (retired && retired.at < since ? command : [])),
  );
  const named = proofs.flatMap(({ command, tasks, state, broken_by: by, why }) => {
    const proof = `The proof of ${someOf(tasks)} (${oneLine(command, 80)})`;
    if (state === 'retired') return old.has(command) ? [] : `${proof} is retired: ${why?.replace(/\.$/, '')}.`;
    if (state !== 'broken') return [];
    const merge = by && ledger.finished.findLast(({ commit }) => commit === by);
    return by === undefined
      ? `${proof} fails, and no commit was found to be the cause.`
      : `${proof} was broken by ${short(by)}${merge ? ` (${merge.task})` : ''}.`;
  });
  return [`${[`${count('holds')} of ${standing} proofs hold`, ...rest].filter(Boolean).join('; ')}.`, ...named];
}
