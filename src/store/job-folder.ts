import { mkdir, open, readFile, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { JobSpec } from '../engine/dispatch/job-spec.ts';
import { digest } from '../model/digest.ts';
import type { JobResult, OutcomeOf } from '../model/job.ts';
import { MINUTE, SECOND } from '../model/time.ts';
import { createExclusive, readJsonIfWhole, unlessMissing, writeAtomic } from '../os/files.ts';
import { identify, isAlive, isLocal, ownIdentity, type ProcessIdentity } from '../os/process/identity.ts';
import { endTree, MARKER_PREFIX, type ProcessTree } from '../os/process/tree.ts';
import { keptPath, makeIgnoredFolder, statePath } from '../os/state-folder.ts';

/** A supervisor touches its claim every second. One that has not for this long is frozen, or the machine was asleep. */
const FROZEN_AFTER = 30 * MINUTE;

/** The files through which a tick and a job meet. */
export interface JobFolder {
  /** The owner's checkout. */
  root: string;
  id: string;
  path: string;
  spec: string;
  log: string;
  result: string;
  /** What an update is about to do. */
  move: string;
  artifacts: string;
  /** The process that a tick spawned, known before it has claimed the folder. */
  spawned: string;
  /** Slurm's id for it, once sbatch has answered. */
  submitted: string;
  /** Tells a supervisor that the orchestrator is ending it, and as what: `cancelled` or `lost`. */
  ending: string;
  /** The supervisor that won the folder. It keeps touching this file while it runs. */
  claim: string;
  /** The job's processes as last seen. */
  processes: string;
  /** Those of them that could not be killed. */
  survivors: string;
  /** Has a note from each process that waits for a lock. */
  waits: string;
  /** Copies that outlive `git clean`, so that a job whose folder it removes is neither started again nor lost. */
  kept: { claim: string; result: string };
  /** The environment variable that all of the job's processes carry. */
  marker: string;
}

export function jobFolder(root: string, id: string, path: string = statePath(root, 'jobs', id)): JobFolder {
  return {
    root,
    id,
    path,
    spec: join(path, 'spec.json'),
    log: join(path, 'log'),
    result: join(path, 'result.json'),
    move: join(path, 'move.json'),
    artifacts: join(path, 'artifacts'),
    spawned: join(path, 'spawned.json'),
    submitted: join(path, 'slurm-id'),
    ending: join(path, 'ending'),
    claim: join(path, 'claim.json'),
    processes: join(path, 'processes.json'),
    survivors: join(path, 'survivors.json'),
    waits: join(path, 'waits'),
    kept: { claim: keptPath(root, 'jobs', `${id}.claim.json`), result: keptPath(root, 'jobs', `${id}.result.json`) },
    marker: MARKER_PREFIX + digest(path),
  };
}

/** A job can wait in a cluster's queue while the program is upgraded. Raise this when an older spec would not serve. */
export const SPEC_VERSION = 3;

export async function writeSpec(folder: JobFolder, spec: JobSpec): Promise<void> {
  await makeFolder(folder);
  await writeAtomic(folder.spec, JSON.stringify({ version: SPEC_VERSION, ...spec }, undefined, 2));
}

/** True for exactly one process, ever. */
export async function claimFolder(folder: JobFolder): Promise<boolean> {
  return createTwice(folder, 'claim', JSON.stringify(ownIdentity()));
}

/** The supervisor that won the folder, if one has. */
export async function claimantOf({ claim, kept }: JobFolder): Promise<ProcessIdentity | undefined> {
  return (await readJsonIfWhole<ProcessIdentity>(claim)) ?? readJsonIfWhole<ProcessIdentity>(kept.claim);
}

/** Puts back what a running job needs of a folder that has been removed. */
export async function restoreFolder(folder: JobFolder): Promise<void> {
  await makeFolder(folder);
  await createExclusive(folder.claim, await readFile(folder.kept.claim, 'utf8'));
}

export async function saveArtifact(folder: JobFolder, name: string, text: string): Promise<void> {
  await makeFolder(folder);
  await writeFile(join(folder.artifacts, name), text);
}

/** When the claim was last touched. It is opened, since NFS answers a plain stat from its cache. */
export async function lastPulse(folder: JobFolder): Promise<number | undefined> {
  const claim = await unlessMissing(open(folder.claim));
  return claim && (await claim.stat().finally(() => claim.close())).mtimeMs;
}

/** Whether the claim is still being touched. That holds across hosts, whatever their clocks say. */
export async function showsLife(folder: JobFolder): Promise<boolean> {
  const before = await lastPulse(folder);
  for (const end = performance.now() + 3 * SECOND; performance.now() < end;) {
    await sleep(100);
    if ((await lastPulse(folder)) !== before) return true;
  }
  return false;
}

export async function isFrozen(folder: JobFolder): Promise<boolean> {
  // After a sleep, a healthy supervisor shows itself within a second.
  return Date.now() - ((await lastPulse(folder)) ?? Date.now()) > FROZEN_AFTER && !(await showsLife(folder));
}

/** Ends a job's processes. False if some will not go, which it notes for the owner to be told. */
export async function endJobProcesses(folder: JobFolder, seen: ProcessTree['seen']): Promise<boolean> {
  const survivors = (await endTree({ marker: folder.marker, seen })).map(({ pid }) => identify(pid));
  // A full disk must not end the supervisor while its processes run.
  if (survivors.length > 0) await writeAtomic(folder.survivors, JSON.stringify(survivors)).catch(() => undefined);
  return survivors.length === 0;
}

/** The pids that could not be killed and still run, if any. Another host's are taken at its word. */
export async function survivorsOf(folder: JobFolder): Promise<number[] | undefined> {
  const noted = (await readJsonIfWhole<ProcessIdentity[]>(folder.survivors)) ?? [];
  const left = noted.filter((survivor) => !isLocal(survivor) || isAlive(survivor));
  return left.length > 0 ? left.map(({ pid }) => pid) : undefined;
}

/** The outcome that an update has as soon as its branch is at that head. */
export interface Move {
  branch: string;
  outcome: OutcomeOf<'updated'>;
}

export async function announceMove(folder: JobFolder, move: Move): Promise<void> {
  await makeFolder(folder);
  await writeAtomic(folder.move, JSON.stringify(move));
}

/** The first result stands. */
export async function writeResult(folder: JobFolder, result: JobResult): Promise<void> {
  await createTwice(folder, 'result', JSON.stringify(result, undefined, 2));
}

/** The copy decides a race. Whoever loses it still completes the folder, in case the winner died in between. */
async function createTwice(folder: JobFolder, file: 'claim' | 'result', text: string): Promise<boolean> {
  const copy = folder.kept[file];
  await Promise.all([makeFolder(folder), mkdir(dirname(copy), { recursive: true })]);
  const won = await createExclusive(copy, text);
  await createExclusive(folder[file], won ? text : await readFile(copy, 'utf8'));
  return won;
}

async function makeFolder({ path, artifacts }: JobFolder): Promise<void> {
  await makeIgnoredFolder(dirname(dirname(path)));
  await mkdir(artifacts, { recursive: true });
}
