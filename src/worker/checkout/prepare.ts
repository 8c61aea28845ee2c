import { createHash } from 'node:crypto';
import { createReadStream, existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { keepBaseIgnores } from '../../git/own/base-ignores.ts';
import { editsIn, restore, untrackedIn } from '../../git/own/files.ts';
import { isAmong, type Preparation, preparationOf, recordPreparation } from '../../git/own/preparation.ts';
import { listFiles } from '../../git/tree-files.ts';
import { secretsIn } from '../../harness/filed-secrets.ts';
import type { CheckResult } from '../../model/job.ts';
import type { JobContext } from '../context.ts';
import { copyListed, listedPaths } from './copy-listed.ts';
import { runChecks } from './run-command.ts';
import { keepCopies } from './stray-files.ts';

/** Past this many, the files that `setup` made are noted by their folders. */
const LISTED_SINGLY = 200;

/**
 * Copies the listed files into a task's folder, which is at `head`, and runs `setup` until that has passed once.
 * Returns the command that failed, if one did.
 */
export async function prepareCheckout(context: JobContext, cwd: string, head: string): Promise<CheckResult[]> {
  const { root, spec } = context;
  const earlier = await preparationOf(cwd);
  const { preparation, tracked } = await keepOut(context, cwd);
  if (earlier && !earlier.unfinished) return [];
  // A file that is there already may be one that a person has edited.
  const present = listedPaths(spec.config).filter((path) => earlier && existsSync(join(cwd, path)));
  await copyListed(context, cwd, [...tracked, ...present]);
  const { setup } = spec.config;
  const copied = preparation.untracked;
  // Noted at once, since an agent may be sent in to mend a `setup` that fails.
  await recordPreparation(cwd, { ...preparation, unfinished: setup.length > 0, at: Date.now() });
  if (setup.length === 0) return [];

  const beforeSetup = await editsIn(root, cwd);
  const failed = await runSetup(context, cwd, spec.config.limits.check_reruns);
  if (failed.length > 0) return failed;

  const known = new Set(beforeSetup.map(({ path }) => path));
  const edits = (await editsIn(root, cwd)).filter(({ path }) => !known.has(path));
  const newFiles = edits.filter(({ kind }) => kind === 'new');
  const made = (newFiles.length > LISTED_SINGLY ? await untrackedIn(root, cwd, 'new') : newFiles)
    .map(({ path }) => path)
    .filter((path) => !isAmong(path, copied) && !beforeSetup.some((edit) => isAmong(edit.path, [path])));
  await recordPreparation(cwd, {
    untracked: [...copied, ...made],
    ignored: (await untrackedIn(root, cwd, 'ignored')).map(({ path }) => path),
    made: await Promise.all(made.map(async (path) => ({ path, hash: await hashOf(join(cwd, path)) }))),
    at: Date.now(),
    leftOut: preparation.leftOut,
  });
  // What `setup` did to tracked files is no part of the change.
  const changed = edits.filter(({ kind }) => kind === 'changed');
  await keepCopies(context, cwd, changed);
  await restore(root, cwd, head, changed);
  return [];
}

/**
 * A file that `setup` made and an agent has edited, such as a lock file, is the agent's work from then on. Not so a
 * database that the tests have written to, or settings that hold a secret.
 */
export async function releaseEdited(cwd: string): Promise<void> {
  const preparation = await preparationOf(cwd);
  const edited = new Set<string>();
  for (const { path, hash } of preparation?.made ?? [])
    if ((await hashOf(join(cwd, path))) !== hash && (await mayBeWork(cwd, path))) edited.add(path);
  if (!preparation || edited.size === 0) return;
  const untracked = preparation.untracked.filter((path) => !edited.has(path));
  await recordPreparation(cwd, {
    ...preparation,
    untracked,
    made: preparation.made?.filter(({ path }) => !edited.has(path)),
  });
}

/**
 * Keeps two things out of the folder's commits: what the base ignores, and the paths of `copy`, whoever writes there.
 * Returns the updated preparation, and the files among those paths that git tracks.
 */
export async function keepOut(
  { root, spec }: JobContext,
  cwd: string,
): Promise<{ preparation: Preparation; tracked: string[] }> {
  await keepBaseIgnores(root, cwd, spec.job.base);
  const earlier = (await preparationOf(cwd)) ?? { untracked: [], ignored: [], unfinished: true };
  const listed = listedPaths(spec.config).filter((path) => earlier.unfinished || !earlier.untracked.includes(path));
  if (listed.length === 0) return { preparation: earlier, tracked: [] };
  // Not by the index, to which a person may have added one.
  const tracked = (await listFiles(root, spec.job.base, listed)).map(({ path }) => path);
  const untracked = [...new Set([...earlier.untracked, ...listed.filter((path) => !tracked.includes(path))])];
  const preparation = { ...earlier, untracked };
  await recordPreparation(cwd, preparation);
  return { preparation, tracked };
}

async function mayBeWork(cwd: string, path: string): Promise<boolean> {
  if (/lock|\.sum$/i.test(basename(path))) return true;
  const text = await readFile(join(cwd, path), 'latin1').catch(() => '');
  return !text.includes('\0') && secretsIn(text, path).length === 0;
}

/** Empty for a folder, or a file that has gone. */
async function hashOf(path: string): Promise<string> {
  const hash = createHash('sha256');
  return pipeline(createReadStream(path), hash).then(
    () => hash.digest('hex'),
    () => '',
  );
}

/** Downloads flake as checks do, and a failure here would cost the task an attempt. */
async function runSetup(context: JobContext, cwd: string, reruns: number): Promise<CheckResult[]> {
  const ran = await runChecks(context, 'check', context.spec.config.setup, { cwd, env: {} });
  const failed = ran.filter(({ pass }) => !pass);
  return failed.length === 0 || reruns === 0 || context.signal.aborted ? failed : runSetup(context, cwd, reruns - 1);
}
