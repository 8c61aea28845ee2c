import { hasIgnoredFiles } from '../../git/clean-checkout.ts';
import { commonDir } from '../../git/own/git-dir.ts';
import { digest } from '../../model/digest.ts';
import type { CheckResult } from '../../model/job.ts';
import { MINUTE } from '../../model/time.ts';
import { failure, type JobContext } from '../context.ts';
import { type CleanRoom, emptyRoom, moveRoom, noteContents, withCleanRoom } from './clean-room.ts';
import { installsTheSame, isInstaller } from './installers.ts';
import { type Place, runChecks, underLock } from './run-command.ts';

/** A run of `setup`, the checks and the task's proofs on one commit. */
export interface Trial {
  sha: string;
  /** The result that would count against the commit, and so must not come from another commit's leftovers. */
  adverse?: 'fail' | 'pass' | 'none';
  /** In place of the task's. */
  proofs?: string[];
  /** How long it may take in a warm room, if less than the job may. */
  limit?: number;
  /** How often a failure is run again, for a trial that is only a part of its job. The planner reruns whole jobs. */
  reruns?: number;
}

export interface Checked {
  pass: boolean;
  checks: CheckResult[];
  /** It failed before any check ran. */
  inSetup: boolean;
  /** It was ended for taking too long. */
  late?: boolean;
}

/** A room that takes longer than this to fill is only emptied on suspicion for the base, whose failure stops all work. */
const CHEAP_TO_FILL = 10 * MINUTE;

/** Runs a trial in a clean room. */
export async function checkCommit(context: JobContext, trial: Trial): Promise<Checked> {
  // The lock comes first, so that jobs which take turns share one warm room.
  return underLock(context, context.spec.config.checks_lock, (lock) =>
    withCleanRoom(context, trial.sha, (room) => checkIn(context, room, trial, lock)),
  );
}

/** Has the room hold what the checks build for `sha`. They only run if another commit has been there since. */
export async function buildIn(context: JobContext, room: CleanRoom, sha: string): Promise<Checked> {
  const { contents } = room;
  if (contents?.sha === sha && contents.built === commandsKey(context)) await moveRoom(context, room, sha, true);
  if (room.contents?.sha === sha && room.contents.built === commandsKey(context))
    return { pass: true, checks: [], inSetup: false };
  const { checks_lock, limits } = context.spec.config;
  return underLock(context, checks_lock, (lock) => checkIn(context, room, { sha, reruns: limits.check_reruns }, lock));
}

async function checkIn(context: JobContext, room: CleanRoom, trial: Trial, lock: Place['env']): Promise<Checked> {
  const { reruns = 0 } = trial;
  const checked = await checkOnce(context, room, trial, lock);
  if (checked.pass || reruns === 0 || context.signal.aborted) return checked;
  context.log.heading('it may have been a flake, so it is run again');
  await context.endProcesses();
  return checkIn(context, room, { ...trial, reruns: reruns - 1 }, lock);
}

async function checkOnce(context: JobContext, room: CleanRoom, trial: Trial, lock: Place['env']): Promise<Checked> {
  const { sha, adverse = 'fail' } = trial;
  const place = { cwd: room.path, env: { ...lock, ORCHESTRATOR_SHA: sha } };
  if (context.spec.config.checks_fresh) await emptyRoom(room);
  await moveRoom(context, room, sha);
  const warm = room.contents?.coldMs !== undefined;
  const checked = await runAll(withinLimit(context, room, trial), room, trial, place);
  if (adverse !== (checked.pass ? 'pass' : 'fail') || !warm || checked.late) return checked;

  const { leftovers, coldMs = 0 } = room.contents ?? {};
  if (context.spec.assignment && !(leftovers && coldMs < CHEAP_TO_FILL)) return checked;
  if (!(await hasIgnoredFiles(room, await commonDir(context.root)))) return checked;
  context.log.heading('what earlier commits left in the clean room may be the cause, so it is emptied');
  await context.endProcesses();
  await emptyRoom(room);
  await moveRoom(context, room, sha);
  return runAll(context, room, trial, place);
}

function withinLimit(context: JobContext, { contents }: CleanRoom, { limit }: Trial): JobContext {
  if (limit === undefined || contents?.coldMs === undefined) return context;
  const late = new AbortController();
  setTimeout(() => late.abort(failure('it took too long')), Math.max(limit, 2 * contents.coldMs)).unref();
  return { ...context, signal: AbortSignal.any([context.signal, late.signal]) };
}

async function runAll(context: JobContext, room: CleanRoom, trial: Trial, place: Place): Promise<Checked> {
  const { sha, proofs = proofsOf(context) } = trial;
  const began = performance.now();
  const failedSetup = await setUp(context, room, sha, place);
  const inSetup = failedSetup.length > 0;
  const checks = inSetup ? failedSetup : await runChecks(context, 'check', context.spec.config.checks, place);
  if (allPass(checks)) checks.push(...(await runChecks(context, 'proof', proofs, place)));
  const pass = allPass(checks);
  await noteContents(room, {
    built: pass && trial.proofs === undefined ? commandsKey(context) : undefined,
    coldMs: Math.max(room.contents?.coldMs ?? 0, Math.round(performance.now() - began)),
  });
  return { pass, checks, inSetup, late: !pass && context.signal.aborted };
}

/** Returns the command that failed, if one did. */
async function setUp(context: JobContext, room: CleanRoom, sha: string, place: Place): Promise<CheckResult[]> {
  const { setup } = context.spec.config;
  if (setup.length === 0) return [];
  const key = digest(setup);
  const last = room.contents?.installed;
  const installed =
    last?.key === key && setup.some(isInstaller) && (await installsTheSame(context.root, last.sha, sha));
  await noteContents(room, { installed: undefined, ...(installed && { leftovers: true }) });
  const commands = setup.filter((command) => !(installed && isInstaller(command)));
  const failed = (await runChecks(context, 'check', commands, place)).filter(({ pass }) => !pass);
  if (failed.length === 0) await noteContents(room, { installed: { sha, key } });
  return failed;
}

export function proofsOf({ spec }: JobContext): string[] {
  return spec.assignment?.task.proofs.flatMap(({ command }) => command ?? []) ?? [];
}

function commandsKey(context: JobContext): string {
  const { setup, checks } = context.spec.config;
  return digest([setup, checks, proofsOf(context)]);
}

function allPass(checks: CheckResult[]): boolean {
  return checks.every(({ pass }) => pass);
}
