import { CI } from '../../model/allowance.ts';
import { shellWord } from '../../model/command.ts';
import type { Ci } from '../../model/forge.ts';
import type { Failure } from '../../model/job.ts';
import type { Change } from '../../model/ledger.ts';
import type { Delay } from '../../model/plan.ts';
import type { Remedy } from '../../model/remedy.ts';
import { listed, someOf } from '../../model/text/text.ts';
import { formatDuration } from '../../model/time.ts';
import { troubleWith } from '../../model/trouble.ts';
import { turnedRedInCi } from '../base/runs.ts';
import { clashSince } from '../change/failures/clash.ts';
import { fixStep, waitForRepair, waitOutOutage } from '../change/failures/fix.ts';
import type { ChangeState, ChangeWithHead } from '../change/state.ts';
import { type Step, update, wait } from '../change/step.ts';
import { isTrainsTip, type Situation } from '../situation.ts';
import { isLeftOutOfCi } from './expected-ci.ts';
import type { Gate } from './gate.ts';
import { rerunStep } from './reruns.ts';

/** The forge's own checks, and the approvals that its rules want. */
export const ciGate: Gate = {
  stage: 'forge',
  failure(situation, state) {
    const { change, head, pull } = state;
    if (pull?.state !== 'open' || pull.head !== head || pull.ci.state !== 'fail') return undefined;
    return (
      blameHostedBase(situation, state) ??
      rerunStep(situation, pull.ci, head, change.rerun) ??
      doubtWorld(situation, state) ??
      doubtBaseCi(situation, state, pull.ci) ??
      outageStep(situation, change, pull.ci) ??
      fixStep(situation, state, 'ci', ciFailure(situation, state, pull.ci))
    );
  },
  pending(situation, state) {
    const delay = forgeDelay(situation, state);
    return delay && wait(delay);
  },
  words(change, head, hostedCi) {
    if (!hostedCi || change.merging !== head) return undefined;
    return isLeftOutOfCi(change) && !change.ci_seen ? 'no workflow runs for these files' : 'CI passed';
  },
};

/** What fails CI on every commit mostly fails the checks here too, so they run on the base before a fixer is spent. */
function doubtWorld({ config, ledger, git }: Situation, { change }: ChangeWithHead): Step | undefined {
  const failedAt = ciStartedAt(change);
  if (config.checks.length === 0 || change.repairs !== undefined || failedAt <= (ledger.base.passed_at ?? 0))
    return undefined;
  return wait({ reason: 'base-check', detail: `CI failed; seeing whether ${git.base} still passes its checks` });
}

/** A check that only the forge runs may fail on every commit too, so the base runs it again before a fixer is spent. */
function doubtBaseCi(situation: Situation, { change }: ChangeWithHead, ci: Ci): Step | undefined {
  const { config, git, ledger, snapshot } = situation;
  if (change.repairs !== undefined) return undefined;
  const { onBase } = ci;
  const asked = change.base_rerun && change.base_rerun.at >= ciStartedAt(change) ? change.base_rerun : undefined;
  const until = Math.max(asked?.at ?? ciStartedAt(change), ledger.base.rerun?.at ?? 0) + config.limits.ci_timeout;
  const undecided = onBase?.running || (asked && ['pending', 'fail'].includes(snapshot?.base.ci.state ?? ''));
  if (undecided) return waitForBaseCi(situation, until);
  if (!onBase || (asked && asked.attempt !== onBase.attempt)) return undefined;
  const step = rerunStep(situation, { ...ci, attempt: onBase.attempt }, snapshot?.base.sha ?? git.tip, asked);
  return step?.kind === 'rerun' ? { kind: 'rerun-base', rerun: step.rerun } : step;
}

/** A repair that leaves the same failures on a base that no commit broke may be up against an outage, so it gets no fixer. */
function outageStep(situation: Situation, { task, repairs, retryFrom }: Change, { checks }: Ci): Step | undefined {
  if (repairs === undefined || retryFrom > 0 || !turnedRedInCi(situation)) return undefined;
  const base = situation.snapshot?.base.ci;
  if (base?.state === 'fail' && checks.some((check) => !base.checks.includes(check))) return undefined;
  const until = (situation.ledger.base.rerun?.at ?? 0) + situation.config.limits.ci_timeout;
  return (base?.state === 'pending' && waitForBaseCi(situation, until)) || waitOutOutage(task, someOf(checks));
}

function waitForBaseCi({ git, now }: Situation, until: number): Step | undefined {
  const detail = `CI failed; seeing whether ${git.base} fails too`;
  return now < until ? wait({ reason: 'ci', detail, until }) : undefined;
}

function ciStartedAt({ pushed, rerun }: Change): number {
  return Math.max(pushed?.at ?? 0, rerun?.at ?? 0);
}

function ciFailure({ config }: Situation, state: ChangeWithHead, { checks, attempt, unstarted }: Ci): Failure {
  const summary = `CI failed${unstarted ? ' without running a step, while other commits ran' : ''}: ${someOf(checks)}`;
  // A tick fetches no log, but each fixer does.
  const read = state.change.jobs.findLast(({ work }) => work.kind === 'fix' && work.failure.summary === summary);
  return {
    summary,
    output: read?.result?.output && `its last fixer read: ${read.result.output}`,
    hostedCi: true,
    needsPush: attempt === undefined || config.limits.check_reruns === 0,
    clash: clashSince(state, (sha) => sha === state.change.ready),
  };
}

/** What must be dealt with before a review is spent on a published change. */
export function forgeObjection({ git }: Situation, { change, facts, head, pull }: ChangeWithHead): Step | undefined {
  if (pull?.draft) {
    const detail = `pull request #${pull.number} is a draft. Mark it ready on the forge`;
    return wait({ reason: 'draft', detail, remedy: onForge(change) });
  }
  // No CI runs on a conflicting pull request, or again where it has lapsed, so waiting for it would be for ever.
  const untested = pull?.ci.state === 'pending' || pull?.ci.state === 'silent';
  if (pull?.head === head && (pull.mergeable === 'conflict' || pull.ci.lapsed) && untested && !facts.containsTip)
    return update(head, git.tip);
  return undefined;
}

/** What the forge has yet to say about a published head. */
function forgeDelay(situation: Situation, state: ChangeWithHead): Delay | undefined {
  const { change, pull } = state;
  const remedy = onForge(change);
  if (pull?.ci.unstarted && pull.head === state.head) {
    const until = troubleWith(situation.ledger, 'job', CI)?.until;
    return {
      reason: 'ci',
      detail: `the forge did not start ${someOf(pull.ci.checks)}, and will be asked again`,
      until,
    };
  }
  const awaited = awaitedFromForge(state);
  if (awaited !== undefined) {
    const limit = situation.config.limits.ci_timeout;
    const until = ciStartedAt(change) + limit;
    if (situation.now < until || !situation.snapshot) return { reason: 'ci', detail: awaited, until };
    const advice = adviceOn(pull?.ci);
    return { reason: 'ci', detail: `after ${formatDuration(limit)}, still ${awaited}. ${advice}`, remedy };
  }
  if (pull?.openThreads) {
    const detail = `pull request #${pull.number} has threads that a person must resolve on the forge`;
    return { reason: 'human-review', detail, remedy };
  }
  if (pull?.awaitsHuman) {
    const asked = pull.objectors ?? [];
    const who = listed(asked.length > 0 ? asked : situation.config.pull_request.reviewers) || 'a writer';
    const why = asked.length > 0 ? ', who requested changes' : '';
    const detail = `pull request #${pull.number} needs an approving review on the forge from ${who}${why}`;
    return { reason: 'human-review', detail, remedy };
  }
  return undefined;
}

function adviceOn(ci: Ci | undefined): string {
  if (ci?.absent) {
    const advice = 'If that no longer runs, name the checks to wait for, as in ci: [test]';
    const hasRules = ci.appeared?.some(({ byName }) => byName);
    return hasRules ? `${advice}. If rules:changes left it out, give that rule compare_to with the base` : advice;
  }
  return ci?.state === 'silent' ? 'If the repository has no CI, set ci: none' : 'Look at it on the forge';
}

export function forgeQueueDelay({ now, config }: Situation, { change }: ChangeState): Delay {
  const limit = config.limits.queue_timeout;
  const until = (change.enqueued?.at ?? change.pushed?.at ?? change.started_at) + limit;
  if (now < until) return { reason: 'ci', detail: "in the forge's merge queue", until };
  const detail = `after ${formatDuration(limit)}, still in the forge's merge queue. Look at it on the forge`;
  return { reason: 'ci', detail, remedy: onForge(change) };
}

function awaitedFromForge({ facts, head, pull }: ChangeWithHead): string | undefined {
  if (pull?.state !== 'open' || pull.head !== head) return 'waiting for the forge to catch up';
  const { state, checks, absent } = pull.ci;
  if (absent) return `waiting for CI to start: ${someOf(checks)}`;
  if (state === 'silent') return 'waiting for a check to run';
  if (state !== 'pass' && state !== 'off') return `waiting for CI${checks.length > 0 ? `: ${someOf(checks)}` : ''}`;
  // A head that contains the tip cannot conflict with it: the forge has not recomputed yet.
  const undecided = pull.mergeable === 'unknown' || (pull.mergeable === 'conflict' && facts.containsTip);
  return undecided ? 'waiting for the forge to work out whether it merges' : undefined;
}

function blameHostedBase(situation: Situation, { change, facts, head }: ChangeWithHead): Step | undefined {
  if (change.repairs !== undefined) return undefined;
  if (situation.base.state === 'red') return waitForRepair(situation);
  // A rerun would test the old, broken base again.
  const { red, mended_at = 0 } = situation.ledger.base;
  if (!facts.containsTip && (red.includes(change.base) || ciStartedAt(change) < mended_at))
    return update(head, situation.git.tip);
  // Under a busy train the base's own CI never ends, and each of its trees has passed before it got there.
  if (situation.base.state !== 'checking' || isTrainsTip(situation)) return undefined;
  return waitForBaseCi(situation, (change.pushed?.at ?? 0) + situation.config.limits.ci_timeout);
}

/** What only a person can do, on the pull request's page. */
function onForge({ task, url }: Change): Remedy {
  return url === undefined ? { verb: 'logs', task } : { verb: 'shell', line: `git web--browse ${shellWord(url)}` };
}
