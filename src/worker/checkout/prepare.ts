import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { editsIn, gitOnFiles, gitPaths, untrackedIn } from '../../git/own/files.ts';
import { isAmong, preparationOf, recordPreparation } from '../../git/own/preparation.ts';
import type { CheckResult } from '../../model/job.ts';
import type { JobContext } from '../context.ts';
import { copyListed, listedPaths } from './copy-listed.ts';
import { runChecks } from './run-command.ts';
import { undoEdits } from './stray-files.ts';

/** Past this many, the files that `setup` made are noted by their folders. */
const LISTED_SINGLY = 200;

/**
 * Copies the listed files into a task's folder, which is at `head`, and runs `setup` until that has passed once.
 * Returns the command that failed, if one did.
 */
export async function prepareCheckout(context: JobContext, cwd: string, head: string): Promise<CheckResult[]> {
  const { root, spec } = context;
  const earlier = await preparationOf(cwd);
  if (earlier && !earlier.unfinished) return [];
  const copied = await copyIn(context, cwd);
  const { setup } = spec.config;
  // Noted at once, since an agent may be sent in to mend a `setup` that fails.
  await recordPreparation(cwd, { untracked: copied, ignored: [], unfinished: setup.length > 0 });
  if (setup.length === 0) return [];

  const agents = earlier ? await editsIn(root, cwd) : [];
  const failed = await runSetup(context, cwd, spec.config.limits.check_reruns);
  if (failed.length > 0) return failed;

  const known = new Set(agents.map(({ path }) => path));
  const edits = (await editsIn(root, cwd)).filter(({ path }) => !known.has(path));
  const each = edits.filter(({ kind }) => kind === 'new');
  const made = (each.length > LISTED_SINGLY ? await untrackedIn(root, cwd, 'new') : each)
    .map(({ path }) => path)
    .filter((path) => !isAmong(path, copied) && !agents.some((edit) => isAmong(edit.path, [path])));
  await recordPreparation(cwd, {
    untracked: [...copied, ...made],
    ignored: (await untrackedIn(root, cwd, 'ignored')).map(({ path }) => path),
    made: await Promise.all(made.map(async (path) => ({ path, hash: await hashOf(join(cwd, path)) }))),
  });
  await undoEdits(
    context,
    cwd,
    head,
    edits.filter(({ kind }) => kind === 'changed'),
  );
  return [];
}

/** A file that `setup` made and an agent has edited, such as a lock file, is the agent's work from then on. */
export async function releaseEdited(cwd: string): Promise<void> {
  const preparation = await preparationOf(cwd);
  const edited = new Set<string>();
  for (const { path, hash } of preparation?.made ?? []) if ((await hashOf(join(cwd, path))) !== hash) edited.add(path);
  if (!preparation || edited.size === 0) return;
  const untracked = preparation.untracked.filter((path) => !edited.has(path));
  await recordPreparation(cwd, {
    ...preparation,
    untracked,
    made: preparation.made?.filter(({ path }) => !edited.has(path)),
  });
}

async function copyIn(context: JobContext, cwd: string): Promise<string[]> {
  const listed = listedPaths(context.spec.config);
  if (listed.length === 0) return [];
  const tracked = gitPaths((await gitOnFiles(context.root, cwd, ['ls-files', '-z', '--', ...listed])).bytes);
  return copyListed(
    context,
    cwd,
    tracked.map(({ path }) => path),
  );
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
