import type { Ci } from '../../model/forge.ts';
import type { Job } from '../../model/job.ts';
import type { Change, Flake, Rerun } from '../../model/ledger.ts';
import { short } from '../../model/text/text.ts';
import { usefulLines } from '../../model/text/useful-lines.ts';
import { hasPassed } from '../base/runs.ts';
import { pullOf } from '../change/state.ts';
import { type Draft, note } from '../draft.ts';
import { failedCheck, runsLike, stands } from '../gates/reruns.ts';

const REMEMBERED_FLAKES = 100;

/** Records a check that this job passed, and that the run before it failed on the same commit. */
export function noteFlake(draft: Draft<'flakes'>, job: Job, change: Change | undefined): void {
  const outcome = job.result?.outcome;
  if (outcome?.kind !== 'checked' || !('key' in job.work)) return;
  // A failure that the base has had for long enough to be red is an outage.
  if (!change && draft.ledger.base.failing) return;
  const before = runsLike(job, change?.jobs ?? draft.ledger.baseJobs).at(-2);
  if (change && before && before.started_at < (draft.ledger.base.mended_at ?? 0)) return;
  const failed = failedCheck(before?.result?.outcome);
  if (!failed || failed.source === 'roadmap') return;
  // A setup command is only listed when it fails.
  if (!outcome.pass && !outcome.checks.some(({ command, pass }) => pass && command === failed.command)) return;
  const output = usefulLines(failed.output ?? '');
  record(draft, { check: failed.command, sha: job.work.sha, task: change?.task, output });
}

/** The checks pass again on a tip that was red by them, so what CI has failed meanwhile gets its reruns afresh. */
export function noteOutageOver(draft: Draft<'changes' | 'base'>, job: Job): void {
  const { ledger } = draft;
  if (job.work.kind !== 'check-base' || !hasPassed(job)) return;
  const earlier = runsLike(job, ledger.baseJobs).slice(0, -1);
  const last = earlier.at(-1);
  if (!last || hasPassed(last) || !stands(draft, last, earlier.slice(earlier.findLastIndex(hasPassed) + 1))) return;
  for (const owner of [ledger.base, ...ledger.changes]) owner.rerun = undefined;
}

/** Records the forge's checks that have passed their rerun. */
export function noteCiFlakes(draft: Draft<'flakes' | 'changes' | 'base'>): void {
  const { ledger, snapshot } = draft;
  const settle = (rerun: Rerun | undefined, sha: string | undefined, ci: Ci | undefined, task?: string): void => {
    if (!rerun?.checks || rerun.sha !== sha || ci?.state !== 'pass') return;
    for (const check of rerun.checks) record(draft, { check, sha: rerun.sha, task });
    rerun.checks = undefined;
  };
  settle(ledger.base.rerun, snapshot?.base.sha, snapshot?.base.ci);
  for (const change of ledger.changes) {
    const pull = change.rerun && pullOf(draft, change);
    settle(change.rerun, pull?.head, pull?.ci, change.task);
    const { rerun, pr } = change.candidate ?? {};
    const posted = rerun && snapshot?.pulls.find(({ number }) => number === pr);
    settle(rerun, posted?.head, posted?.ci, change.task);
  }
}

/** An agent that was sent to mend a failure and changed nothing may be right, so the failure gets its runs afresh. */
export function doubtFailure(draft: Draft<'changes' | 'base'>, { work, result }: Job, change: Change): void {
  const outcome = result?.outcome;
  if (work.kind === 'fix' && outcome?.kind === 'unchanged') change.rerun = undefined;
  if (work.kind !== 'implement' || change.repairs === undefined) return;
  if (outcome && ['unchanged', 'failed', 'blocked'].includes(outcome.kind))
    Object.assign(draft.ledger.base, { rerun: undefined, doubted_at: draft.now });
}

function record(draft: Draft<'flakes'>, flake: Omit<Flake, 'at'>): void {
  const { ledger, now } = draft;
  ledger.flakes = [...(ledger.flakes ?? []), { ...flake, at: now }].slice(-REMEMBERED_FLAKES);
  const message = `${flake.check} failed on ${short(flake.sha)} and then passed${flake.output ? `: ${flake.output}` : ''}`;
  note(draft, { kind: 'flaked', task: flake.task, message });
}
