import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { cp, readFile } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { gitList } from '../../git/git.ts';
import { preparationOf, ignoredPaths, recordPreparation, status } from '../../git/worktree-status.ts';
import type { CheckResult } from '../../model/job.ts';
import type { JobContext } from '../context.ts';
import { clearStrayFiles } from './stray-files.ts';
import { runChecks } from './run-command.ts';

/** Past this many, the files that `setup` made are noted by their folders. */
const LISTED_SINGLY = 200;

interface Occasion {
  /** The base commit that the checkout's files come from. */
  base?: string;
  env?: Record<string, string>;
  again?: boolean;
}

/** Copies the listed files in and runs `setup`, once for each checkout. Returns the command that failed, if one did. */
export async function prepareCheckout(
  context: JobContext,
  cwd: string,
  { base, env = {}, again }: Occasion = {},
): Promise<CheckResult[]> {
  if (!again && (await preparationOf(cwd))) return [];
  const { config, job } = context.spec;
  const copied = await copyListed(context, cwd);
  const failed = (await runChecks(context, 'check', config.setup, { cwd, env })).filter(({ pass }) => !pass);
  if (failed.length > 0) return failed;

  const each = config.setup.length === 0 ? [] : await status(cwd, 'all');
  const changed = each.length > LISTED_SINGLY ? await status(cwd, 'normal') : each;
  const made = changed.filter(({ code, path }) => code === '??' && !copied.includes(path)).map(({ path }) => path);
  await recordPreparation(cwd, {
    base: base ?? job.base,
    untracked: [...copied, ...made],
    ignored: await ignoredPaths(cwd),
    made: await Promise.all(made.map(async (path) => ({ path, hash: await hashOf(join(cwd, path)) }))),
  });
  if (changed.length > 0) await clearStrayFiles(context, cwd);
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

async function copyListed({ root, spec, log }: JobContext, cwd: string): Promise<string[]> {
  const copied: string[] = [];
  for (const path of spec.config.copy.map((listed) => posix.normalize(listed.replaceAll('\\', '/')))) {
    if (!existsSync(join(root, path))) log.heading(`${path} is not in ${root}, so it is not copied`);
    else if (!(await gitList(cwd, ['ls-files', '-z', '--', path])).includes(path)) {
      await cp(join(root, path), join(cwd, path), { recursive: true, force: false, dereference: true });
      copied.push(path);
    }
  }
  return copied;
}

/** Empty for a folder, or a file that has gone. */
async function hashOf(path: string): Promise<string> {
  return readFile(path).then(
    (bytes) => createHash('sha256').update(bytes).digest('hex'),
    () => '',
  );
}
