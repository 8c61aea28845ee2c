import { modifiedIn, untrackedOf } from '../../git/clean-checkout.ts';
import { gitList } from '../../git/git.ts';
import { commonDir } from '../../git/own/git-dir.ts';
import { digest } from '../../model/digest.ts';
import { messageOf } from '../../model/errors.ts';
import type { CheckResult } from '../../model/job.ts';
import { failsAfter, type JobContext } from '../context.ts';
import { type CleanRoom, emptyRoom, moveRoom, noteContents, withCleanRoom } from './clean-room.ts';
import { copyListed, listedPaths } from './copy-listed.ts';
import { leadToRoom } from './own-code.ts';
import { type Place, runChecks, underLock } from './run-command.ts';
import { clearRoom, type Reuse, setUpRoom } from './warmth.ts';

/** A run of `setup`, the checks and the task's proofs on one commit. */
export interface Trial {
  sha: string;
  /** By default `unless-deleted`, and `never` in a job that is the rerun of a failure. */
  reuse?: Reuse;
  /** In place of the task's. */
  proofs?: string[];
  /** Run last, each whatever came of the one before, if all else has passed or `evenIfRed`. They do not decide `pass`. */
  standing?: string[];
  evenIfRed?: boolean;
  /** Leaves out the checks. */
  onlyProofs?: boolean;
  /** How long the checks and proofs may take, unless the checks have been slower than half of that in this room. */
  limit?: number;
  /** How often a failure is run again, for a trial that is only a part of its job. The planner reruns whole jobs. */
  reruns?: number;
  /** Asks which tracked files the run rewrites. */
  watchesFiles?: boolean;
}

export interface Checked {
  pass: boolean;
  checks: CheckResult[];
  /** It failed before any check ran. */
  inSetup: boolean;
  /** It was ended for taking too long. */
  late?: boolean;
  /** Build output of earlier commits may have been there. */
  reused?: boolean;
  rewritten?: string[];
  /** Absent if they were not run. */
  standing?: CheckResult[];
}

/** Runs a trial in a clean room. */
export async function checkCommit(context: JobContext, trial: Trial): Promise<Checked> {
  // The lock comes first, so that jobs which take turns share one warm room.
  return underLock(context, context.spec.config.checks_lock, (lock) =>
    withCleanRoom(context, trial.sha, (room) => checkIn(context, room, trial, lock)),
  );
}

/** Makes sure that the room holds the checks' build of `sha`. They run only if it does not hold that already. */
export async function buildIn(context: JobContext, room: CleanRoom, sha: string): Promise<Checked> {
  const isBuilt = (): boolean => room.contents?.sha === sha && room.contents.built === commandsKey(context);
  if (isBuilt()) {
    await moveRoom(context, room, sha).catch(() => emptyRoom(room));
    if (isBuilt()) await copyIn(context, room, sha);
  }
  if (isBuilt()) return { pass: true, checks: [], inSetup: false };
  const { checks_lock, limits } = context.spec.config;
  return underLock(context, checks_lock, (lock) => checkIn(context, room, { sha, reruns: limits.check_reruns }, lock));
}

async function checkIn(context: JobContext, room: CleanRoom, trial: Trial, lock: Place['env']): Promise<Checked> {
  const { reruns = 0 } = trial;
  const checked = await checkOnce(context, room, trial, lock);
  if (checked.pass || reruns === 0 || context.signal.aborted) return checked;
  context.log.heading('it may have been a flake, so it is run again');
  return checkIn(context, room, { ...trial, reuse: 'never', reruns: reruns - 1 }, lock);
}

async function checkOnce(context: JobContext, room: CleanRoom, trial: Trial, lock: Place['env']): Promise<Checked> {
  const { root, spec } = context;
  const { sha, proofs = proofsOf(context), reuse = spec.rerun ? 'never' : 'unless-deleted' } = trial;
  if (spec.config.checks_fresh) await emptyRoom(room);
  const reused = reuse !== 'never' && room.contents?.since !== undefined;
  const installed = await enter(context, room, sha, reuse);
  const place = { cwd: room.path, env: { ...lock, ...(await leadToRoom(root, room.path)), ORCHESTRATOR_SHA: sha } };
  const failedSetup = await setUpRoom(context, room, place, installed);
  if (failedSetup.length > 0) return { pass: false, checks: failedSetup, inSetup: true, late: context.signal.aborted };

  const [timed, began] = [withTrialLimit(context, room, trial), performance.now()];
  const checks = await runChecks(timed, 'check', trial.onlyProofs ? [] : spec.config.checks, place);
  if (allPass(checks)) checks.push(...(await runChecks(timed, 'proof', proofs, place)));
  const pass = allPass(checks);
  const late = !pass && timed.signal.aborted;
  await noteContents(room, {
    built: pass && trial.proofs === undefined && !trial.onlyProofs ? commandsKey(context) : undefined,
    slowestMs: Math.max(room.contents?.slowestMs ?? 0, late ? 0 : Math.round(performance.now() - began)),
  });
  const rewritten = trial.watchesFiles ? await modifiedIn(room, await commonDir(root)) : undefined;
  const standing =
    trial.standing && (pass || trial.evenIfRed) ? await runEach(context, trial.standing, place, checks) : undefined;
  return { pass, checks, inSetup: false, late, reused, rewritten, standing };
}

/** Runs the commands that are not in `ran`. A command that hangs fails, and does not use up the others' time. */
async function runEach(
  context: JobContext,
  commands: string[],
  place: Place,
  ran: CheckResult[],
): Promise<CheckResult[]> {
  const results = ran.filter(({ command }) => commands.includes(command));
  for (const command of commands.filter((one) => !ran.some((result) => result.command === one))) {
    const timed = withTimeLimit(context, context.spec.config.limits.idle_timeout);
    results.push(...(await runChecks(timed, 'proof', [command], place)));
    context.signal.throwIfAborted();
  }
  return results;
}

/** Sets the room to `sha`, with nothing else in it but what may stay. Says whether the installers' work has stayed. */
async function enter(context: JobContext, room: CleanRoom, sha: string, reuse: Reuse): Promise<boolean> {
  const wasWarm = room.contents !== undefined;
  try {
    if (room.contents?.built !== undefined) await noteContents(room, { built: undefined });
    await moveRoom(context, room, sha);
    const entries = wasWarm ? await untrackedOf(room, await commonDir(context.root), room.contents?.submodules) : [];
    const installed = await clearRoom(context, room, entries, reuse);
    await copyIn(context, room, sha);
    return installed;
  } catch (error) {
    if (!wasWarm || context.signal.aborted) throw error;
    context.log.heading(`${messageOf(error)}; the room is emptied`);
    await emptyRoom(room);
    return enter(context, room, sha, reuse);
  }
}

async function copyIn(context: JobContext, room: CleanRoom, sha: string): Promise<void> {
  const listed = listedPaths(context.spec.config);
  if (listed.length === 0) return;
  const tracked = await gitList(context.root, ['ls-tree', '-r', '--name-only', '-z', sha, '--', ...listed]);
  await copyListed(context, room.path, tracked);
}

function withTrialLimit(context: JobContext, { contents }: CleanRoom, { limit }: Trial): JobContext {
  if (limit === undefined || contents?.slowestMs === undefined) return context;
  return withTimeLimit(context, Math.max(limit, 2 * contents.slowestMs));
}

function withTimeLimit(context: JobContext, ms: number): JobContext {
  return { ...context, signal: AbortSignal.any([context.signal, failsAfter(ms, 'it took too long')]) };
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
