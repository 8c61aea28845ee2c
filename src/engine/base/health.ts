import type { Job } from '../../model/job.ts';
import type { BaseHealth } from '../../model/plan.ts';
import { someOf } from '../../model/text.ts';
import { LOST_IN_A_ROW, lostInARow } from '../change/blockers.ts';
import { behindForge, type Draft, halt } from '../draft.ts';
import { checksKey } from '../gates/evidence.ts';
import { rerunStep } from '../change/fix.ts';
import { remember } from '../settle/finish.ts';
import { describeOutcome } from '../explain/job-words.ts';
import { endJob, isRunning, startJob } from '../dispatch/jobs.ts';
import { runnerDelay } from '../dispatch/runners.ts';

/** How the base's tip stands, by the local checks and the forge's CI together. Red takes two failures. */
export function baseHealth(draft: Draft): BaseHealth {
  const { ledger, git, config } = draft;
  const record = ledger.base;
  record.first ??= git.tip;
  if (record.checks !== checksKey(config)) Object.assign(record, { checks: checksKey(config), green: [] });

  const [local, hosted] = [localHealth(draft), hostedHealth(draft)];
  if (local?.state === 'green') record.green = remember(record.green, git.tip);
  const found = ['red', 'checking', 'green'].flatMap(
    (state) => [hosted, local].find((one) => one?.state === state) ?? [],
  );
  if (found[0]?.state === 'red') record.red = remember(record.red, git.tip);
  return found[0] ?? { state: 'unknown', detail: 'not checked yet' };
}

/** Plans the runs that the base's health is read from. */
export function tendBase(draft: Draft): void {
  const { ledger, git, config, snapshot } = draft;
  const current = checksOfTip(draft);
  const outdated = ledger.baseJobs.filter((job) => job.work.kind === 'check-base' && !current.includes(job));
  for (const job of outdated.filter(isRunning)) endJob(draft, { job }, 'cancelled');
  ledger.baseJobs = ledger.baseJobs.filter((job) => isRunning(job) || !outdated.includes(job));
  if (halt(draft) || !snapshot || behindForge(draft)) return;

  const { ci } = snapshot.base;
  const rerun = ci.state === 'fail' ? rerunStep(ci, git.tip, ledger.base.rerun, draft.now) : undefined;
  if (rerun?.kind === 'rerun') {
    ledger.base.rerun = { sha: git.tip, attempt: rerun.attempt, at: draft.now };
    draft.actions.push(rerun);
  }

  // The first tip is left alone: in a new project the checks may be for the first task to write.
  const noCi = ci.state === 'off' || ci.state === 'silent';
  const pushedByOthers = noCi && git.tip !== ledger.base.first && config.checks.length > 0;
  const wanted = pushedByOthers || current.length > 0 || draft.waits.some(({ reason }) => reason === 'base-check');
  const decided = ['green', 'red'].includes(localHealth(draft)?.state ?? '');
  const occupied = ledger.baseJobs.some((job) => job.work.kind === 'check-base' && isRunning(job));
  if (wanted && !decided && !occupied && !runnerDelay(draft, config.checks_runner))
    startJob(draft, undefined, { kind: 'check-base', sha: git.tip, key: checksKey(config) });
}

export function checksOfTip({ ledger, git, config }: Draft): Job[] {
  const key = checksKey(config);
  return ledger.baseJobs.filter(({ work }) => work.kind === 'check-base' && work.sha === git.tip && work.key === key);
}

function localHealth(draft: Draft): BaseHealth | undefined {
  const jobs = checksOfTip(draft);
  const outcomes = jobs.flatMap((job) => job.result?.outcome ?? []);
  const passed = outcomes.some((outcome) => outcome.kind === 'checked' && outcome.pass);
  if (passed || draft.ledger.base.green.includes(draft.git.tip)) return { state: 'green', detail: 'the checks pass' };
  const failures = outcomes.filter(({ kind }) => kind === 'checked' || kind === 'failed');
  if (failures[1]) return { state: 'red', detail: describeOutcome(failures[1]) };
  if (lostInARow(outcomes) >= LOST_IN_A_ROW) return { state: 'red', detail: 'its checks keep dying without a result' };
  return jobs.length > 0 ? { state: 'checking', detail: 'the checks are running' } : undefined;
}

function hostedHealth(draft: Draft): BaseHealth | undefined {
  const ci = behindForge(draft) ? undefined : draft.snapshot?.base.ci;
  if (ci?.state === 'pass') return { state: 'green', detail: 'CI passes' };
  if (ci?.state === 'pending') return { state: 'checking', detail: 'CI is running' };
  if (ci?.state !== 'fail') return undefined;
  const detail = `CI failed: ${someOf(ci.checks)}`;
  return { state: rerunStep(ci, draft.git.tip, draft.ledger.base.rerun, draft.now) ? 'checking' : 'red', detail };
}
