import { BASE, MACHINE } from '../../model/allowance.ts';
import { forgeDigest } from '../../model/digest.ts';
import type { Job } from '../../model/job.ts';
import { FREE_CRASHES, pauseAfter, troubleWith } from '../../model/trouble.ts';
import { runnerDelay } from '../agents/cooldowns.ts';
import { suspectsOfMachine } from '../blame.ts';
import { pullOf } from '../change/state.ts';
import { endJob, isRunning } from '../dispatch/jobs.ts';
import { startJob } from '../dispatch/start.ts';
import type { Draft } from '../draft.ts';
import { checksKey } from '../gates/evidence.ts';
import { rerunStep } from '../gates/reruns.ts';
import { remember } from '../settle/finish.ts';
import { behindForge, halt, type Situation } from '../situation.ts';
import { coolingDown } from '../troubles.ts';
import { knownGreen, localHealth, needsRetest, turnedRedByItself } from './health.ts';
import { checksOfTip, hasPassed, hasPassedBefore } from './runs.ts';

/** How many runs on one tip are kept besides its reruns, since a red one is tried for as long as it is red. */
const RUNS_KEPT = 30;

/** Notes the tip as green or red, so that a later failure on top of it can be blamed rightly. */
export function rememberBaseHealth(draft: Draft<'base'>): void {
  const { git } = draft;
  const record = draft.ledger.base;
  record.first ??= git.tip;
  record.green = localHealth(draft)?.state === 'green' ? remember(knownGreen(draft), git.tip) : knownGreen(draft);
  if (record.checks !== checksKey(draft.config)) Object.assign(record, { passed: undefined, last_green: undefined });
  record.checks = checksKey(draft.config);
  record.last_green = record.green.includes(git.tip) ? git.tip : (record.green.at(-1) ?? record.last_green);
  // An outside cause has turned this commit red, so earlier commits can no longer be taken for green.
  if (turnedRedByItself(draft)) Object.assign(record, { green: [], passed: undefined });

  const red = draft.base.state === 'red';
  if (red) record.red = remember(record.red, git.tip);
  if (record.failing && !red) record.mended_at = draft.now;
  record.failing = red || undefined;
}

/** Plans the runs that the base's health is read from. `awaited`: a change waits to learn whether the base fails too. */
export function testBase(draft: Draft<'base' | 'baseJobs' | 'next_job'>, awaited: boolean): void {
  const { ledger, git, config, snapshot } = draft;
  const current = checksOfTip(draft);
  const kept = current
    .slice(Math.max(0, current.findLastIndex(hasPassed)))
    .slice(-RUNS_KEPT - config.limits.check_reruns);
  const outdated = ledger.baseJobs.filter((job) => job.work.kind === 'check-base' && !kept.includes(job));
  // A run on an older tip goes on while a failure awaits it, or a busy queue would never let one end.
  const isAwaited = awaited || ledger.changes.some((change) => pullOf(draft, change)?.ci.state === 'fail');
  const isOfUse = ({ work }: Job): boolean => isAwaited && work.kind === 'check-base' && work.key === checksKey(config);
  for (const job of outdated) if (isRunning(job) && !isOfUse(job)) endJob(draft, { job }, 'cancelled');
  ledger.baseJobs = ledger.baseJobs.filter((job) => isRunning(job) || !outdated.includes(job));
  if (halt(draft) || !snapshot || behindForge(draft)) return;

  const { ci } = snapshot.base;
  const step = ci.state === 'fail' ? rerunStep(draft, ci, git.tip, ledger.base.rerun) : undefined;
  if (step?.kind === 'rerun') {
    ledger.base.rerun = step.rerun;
    draft.actions.push({ kind: 'rerun', sha: git.tip, attempt: step.rerun.attempt });
  }

  // The first tip is left alone: in a new project the checks may be for the first task to write.
  const noCi = ci.state === 'off' || ci.state === 'silent';
  const pushedByOthers = noCi && git.tip !== ledger.base.first && config.checks.length > 0;
  // If the checks now fail here too, on a commit that has passed them, then no commit is the cause.
  const doubted = ci.state === 'fail' && config.checks.length > 0 && hasPassedBefore(draft);
  const state = localHealth(draft)?.state;
  // A passing check shows that the machine works. A base that may be red is only checked for that once crashes persist.
  const lasted = (troubleWith(ledger, 'job', MACHINE)?.count ?? 0) > FREE_CRASHES;
  const asWitness = (state === 'green' || lasted) && suspectsOfMachine(ledger).length > 0;
  const wanted = pushedByOthers || current.length > 0 || awaited || doubted || asWitness;
  const due =
    state === 'red'
      ? needsRetest(draft) || !coolingDown(ledger, BASE, draft.now)
      : state === 'green'
        ? awaited || asWitness || (doubted && !passedSince(draft, ledger.base.rerun?.at))
        : wanted;
  const occupied = ledger.baseJobs.some((job) => job.work.kind === 'check-base' && isRunning(job));
  if (due && !occupied && !runnerDelay(draft, config.checks_runner))
    startJob(draft, { jobs: ledger.baseJobs }, { kind: 'check-base', sha: git.tip, key: checksKey(config) });
}

function passedSince({ ledger }: Situation, time = 0): boolean {
  return (ledger.base.passed_at ?? 0) >= time;
}

/** Keeps one small job polling the forge for as long as a task waits for it, so that no tick has to. */
export function watchForge(draft: Draft<'baseJobs' | 'next_job'>, wanted: boolean): void {
  const { ledger, snapshot } = draft;
  const watches = ledger.baseJobs.filter(({ work }) => work.kind === 'watch');
  ledger.baseJobs = ledger.baseJobs.filter((job) => isRunning(job) || !watches.includes(job));
  if (!snapshot?.hosted) return;

  const awaited = !halt(draft) && wanted;
  const job = watches.find(isRunning);
  if (job && !awaited) endJob(draft, { job }, 'cancelled');
  // A watch that failed or died is replaced by a later tick, not by the one that its end woke: that would be a busy loop.
  const broken = watches.some(({ result }) => result?.outcome.kind === 'failed' || result?.outcome.kind === 'lost');
  if (!job && awaited && !broken)
    startJob(draft, { jobs: ledger.baseJobs }, { kind: 'watch', digest: forgeDigest(snapshot) });
}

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
  if (!passed || ci.state !== 'fail') return;
  // A job that only the base runs, such as a deployment, may well have been broken by the merge. So may a tree that holds more.
  const { tree, checks } = passed.as_pull ?? { tree: git.tree, checks: ci.checks };
  if (tree !== git.tree || ci.checks.some((check) => !checks.includes(check))) base.ci_passed = undefined;
  if (!base.ci_passed || rerunStep(draft, ci, git.tip, base.rerun)) return;
  base.ci_passed = { ...passed, failing: true };
  if (base.rerun?.sha !== git.tip || ci.attempt === undefined || halt(draft)) return;
  const count = Math.max(base.rerun.count ?? 1, draft.config.limits.check_reruns) + 1;
  if (now < base.rerun.at + pauseAfter('job', count)) return;
  base.rerun = { sha: git.tip, attempt: ci.attempt, at: now, count };
  draft.actions.push({ kind: 'rerun', sha: git.tip, attempt: ci.attempt });
}
