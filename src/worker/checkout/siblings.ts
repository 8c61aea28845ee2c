// Folders beside the owner's checkout that a project needs, such as ../common.
import { existsSync } from 'node:fs';
import { mkdir, readlink, symlink, unlink } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { CONFIG_PATH } from '../../config/location.ts';
import { tryGit } from '../../git/git.ts';
import { makeScratch } from '../../git/scratch.ts';
import { codeOf } from '../../model/errors.ts';
import type { CheckResult } from '../../model/job.ts';
import { oneLine } from '../../model/text/text.ts';
import { diskFault } from '../../os/disk.ts';
import { listIfPresent, removeTree } from '../../os/files.ts';
import type { JobContext } from '../context.ts';
import { checkCommit } from './check-commit.ts';
import { ROOMS } from './clean-room.ts';
import { copyListed } from './copy-listed.ts';
import { runChecks, underLock } from './run-command.ts';
import { setupFault } from './setup-fault.ts';

/** Links each of `siblings` in beside the tasks' folders and beside the clean rooms. */
export async function linkSiblings({ root, spec }: JobContext): Promise<void> {
  for (const path of spec.config.siblings) {
    const target = join(root, path);
    if (target === root || target === spec.worktrees)
      throw setupFault(`siblings names ${path}, which is the project's own. Take it out of ${CONFIG_PATH}`);
    if (!existsSync(target)) throw setupFault(`siblings names ${path}, but there is no ${target}. Put it there`);
    for (const folder of [spec.worktrees, join(spec.worktrees, ROOMS)])
      await link(target, join(folder, basename(target)));
  }
}

async function link(target: string, path: string): Promise<void> {
  const present = await readlink(path).catch(() => undefined);
  if (present !== undefined && join(present, '.') === target) return;
  if (present !== undefined) await unlink(path);
  else if (existsSync(path) && (await readlink(path).catch(() => undefined)) === undefined)
    throw setupFault(`${path} is in the way of a sibling folder. Move it`);
  await mkdir(dirname(path), { recursive: true });
  // Windows lets anyone make a junction. Another job may have just made the same link.
  await symlink(target, path, 'junction').catch((error: unknown) => {
    if (codeOf(error) !== 'EEXIST') throw error;
  });
}

/** Says so, with the line to add, if a commit of the base fails only because it is not beside the owner's checkout. */
export async function needsNeighbours(
  context: JobContext,
  sha: string,
  failed: CheckResult,
): Promise<string | undefined> {
  if (!(await passesBeside(context, sha)) || (await checkCommit(context, { sha })).pass) return undefined;
  const named = await siblingsNamed(context, sha, failed);
  const line = JSON.stringify([...context.spec.config.siblings, ...(named.length > 0 ? named : ['../FOLDER'])]);
  return `${oneLine(failed.command, 80)} passes only beside your checkout. Name the folders that it needs there in ${CONFIG_PATH}: siblings: ${line}`;
}

async function passesBeside(context: JobContext, sha: string): Promise<boolean> {
  const { root, spec, log, signal } = context;
  const { setup, checks, checks_lock } = spec.config;
  if (signal.aborted || diskFault(dirname(root), 0) !== undefined) return false;
  log.heading("seeing whether it passes beside the owner's checkout");
  // One name, so that the next trial removes what a killed one has left.
  const cwd = `${spec.worktrees}-trial`;
  try {
    await makeScratch(root, cwd, sha, { name: spec.base, tip: sha });
    await copyListed(context, cwd, []);
    const ran = await underLock(context, checks_lock, (lock) =>
      runChecks(context, 'check', [...setup, ...checks], { cwd, env: { ...lock, ORCHESTRATOR_SHA: sha } }),
    );
    return ran.every(({ pass }) => pass);
  } catch (error) {
    if (codeOf(error) === 'EACCES') return false;
    throw error;
  } finally {
    await context.endProcesses();
    await removeTree(cwd);
  }
}

/** The folders beside the checkout that the failure or the commit's files speak of. */
async function siblingsNamed({ root, spec }: JobContext, sha: string, failed: CheckResult): Promise<string[]> {
  const { stdout } = await tryGit(root, ['grep', '-I', '-h', '-o', '-E', '[.][.]/[[:alnum:]_][[:alnum:]_.-]*', sha]);
  const said = new Set(`${stdout} ${failed.command} ${failed.output}`.match(/\.\.\/\w[\w.-]*/g));
  const paths = (await listIfPresent(dirname(root))).map((name) => `../${name}`);
  return paths.filter((path) => said.has(path) && join(root, path) !== root && !spec.config.siblings.includes(path));
}
