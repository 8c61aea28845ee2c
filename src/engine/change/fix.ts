import type { Ci } from '../../model/forge.ts';
import type { Failure, FixKind } from '../../model/job.ts';
import type { Change, Rerun } from '../../model/ledger.ts';
import { someOf } from '../../model/text.ts';
import { MINUTE } from '../../model/time.ts';
import { failedInSetup, fixRounds } from './blockers.ts';
import type { Draft } from '../draft.ts';
import { type EvidenceSet, type Evidence, latest } from '../gates/evidence.ts';
import { describeOutcome } from '../explain/job-words.ts';
import { commandLine } from '../owner/command-line.ts';
import { runnerDelay } from '../dispatch/runners.ts';
import { start, type Step, update, wait } from './step.ts';
import type { ChangeWithHead } from './state.ts';

/** How long the forge may go on showing a failure after it was asked to rerun it. */
const RERUN_TIMEOUT = 3 * MINUTE;

/** A real conflict is one that the orchestrator's own update has met on this very head. */
export function conflictStep(draft: Draft, subject: ChangeWithHead): Step | undefined {
  const conflict = latest(subject.change, 'conflict', (work) => work.kind === 'update' && work.sha === subject.head);
  if (conflict?.job.work.kind !== 'update') return undefined;
  const { foreign, onto } = conflict.job.work;
  // A newer push comes first: it may be the owner's own resolution.
  if (foreign ? subject.facts.remote !== onto : subject.facts.remoteAhead) return undefined;
  return fix(draft, subject, 'rebase', { summary: describeOutcome(conflict), onto: foreign ? onto : draft.git.tip });
}

/** Setup that fails in a new worktree is not tried again until the base is known to pass it. */
export function setupStep(draft: Draft, change: Change): Step | undefined {
  const { tip, base } = draft.git;
  const last = change.jobs.at(-1);
  if (last?.base !== tip || !failedInSetup(last.result?.outcome) || draft.ledger.base.green.includes(tip))
    return undefined;
  if (draft.base.state === 'red') return waitForRepair(draft);
  return wait({ reason: 'base-check', detail: `setup failed; seeing whether ${base} fails too` });
}

/** The answer to whatever has failed on this head, if anything has. */
export function failureStep(
  draft: Draft,
  subject: ChangeWithHead,
  { verify, review, hardware }: EvidenceSet,
): Step | undefined {
  const of = (evidence: Evidence<'checked' | 'reviewed' | 'measured'>): Failure => ({
    summary: describeOutcome(evidence),
    job: evidence.job.id,
  });
  if (verify?.pass === false) return blameLocalBase(draft, subject, verify) ?? fix(draft, subject, 'ci', of(verify));
  if (hardware?.pass === false) return fix(draft, subject, 'hardware', of(hardware));
  if (review?.signedOff === false) return fix(draft, subject, 'review', of(review));

  const { change, head, pull } = subject;
  if (pull?.state !== 'open' || pull.head !== head) return undefined;
  if (pull.ci.state === 'fail') {
    const summary = `CI failed: ${someOf(pull.ci.checks)}`;
    return (
      blameHostedBase(draft, subject) ??
      rerunStep(pull.ci, head, change.rerun, draft.now) ??
      fix(draft, subject, 'ci', { summary, hostedCi: true })
    );
  }
  const asked = pull.requestedChanges;
  if (!asked || latest(change, 'done', (work) => work.kind === 'fix' && work.failure.request === asked.id))
    return undefined;
  return fix(draft, subject, 'review', { summary: `changes were requested: ${asked.text}`, request: asked.id });
}

/** A failure on the forge is run once more before it is believed. */
export function rerunStep(ci: Ci, sha: string, rerun: Rerun | undefined, now: number): Step | undefined {
  if (ci.attempt === undefined) return undefined;
  if (rerun?.sha !== sha) return { kind: 'rerun', sha, attempt: ci.attempt };
  const until = rerun.at + RERUN_TIMEOUT;
  if (rerun.attempt !== ci.attempt || now >= until) return undefined;
  return wait({ reason: 'ci', detail: 'the failed jobs are being rerun', until });
}

function fix(draft: Draft, { change, head }: ChangeWithHead, cause: FixKind, failure: Failure): Step {
  const limit = draft.config.limits.fix_rounds;
  if (draft.config.caps.fixers === 0) {
    return wait({
      reason: 'fix-rounds',
      detail: `${failure.summary} (caps.fixers is 0)`,
      command: commandLine('retry', change.task),
    });
  }
  if (fixRounds(change) < limit) return start({ kind: 'fix', sha: head, cause, failure });
  const detail = `${failure.summary} (no fix round is left of ${limit})`;
  return wait({ reason: 'fix-rounds', detail, command: commandLine('retry', change.task) });
}

/** No fixer is spent on a failed check until the base under the change is known to pass it. */
function blameLocalBase(draft: Draft, { change, head }: ChangeWithHead, verify: Evidence<'checked'>): Step | undefined {
  const under = verify.diff?.base ?? change.base;
  const shareable = verify.checks.some((check) => !check.pass && check.source === 'check');
  if (!shareable || change.repairs !== undefined || draft.ledger.base.green.includes(under)) return undefined;
  if (draft.base.state === 'red') return waitForRepair(draft);
  if (under !== draft.git.tip) return update(head, draft.git.tip);
  return wait({
    reason: 'base-check',
    detail: `${describeOutcome(verify)}; seeing whether ${draft.git.base} fails too`,
    until: runnerDelay(draft, draft.config.checks_runner)?.until,
  });
}

function blameHostedBase(draft: Draft, { change, facts, head }: ChangeWithHead): Step | undefined {
  if (change.repairs !== undefined) return undefined;
  if (draft.base.state === 'red') return waitForRepair(draft);
  // A rerun would test the old, broken base again.
  if (!facts.containsTip && draft.ledger.base.red.includes(change.base)) return update(head, draft.git.tip);
  const until = (change.pushed?.at ?? 0) + draft.config.limits.ci_timeout;
  if (draft.base.state !== 'checking' || draft.now >= until) return undefined;
  return wait({ reason: 'ci', detail: `CI failed; seeing whether ${draft.git.base} fails too`, until });
}

export function waitForRepair(draft: Draft): Step & { kind: 'wait' } {
  const on = draft.ledger.changes.flatMap((change) => (change.repairs === undefined ? [] : [change.task]));
  return { kind: 'wait', delay: { reason: 'base-red', detail: `${draft.git.base} is red: ${draft.base.detail}`, on } };
}
