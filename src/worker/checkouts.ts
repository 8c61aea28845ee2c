import { existsSync } from 'node:fs';
import { cp } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { resolveRef } from '../git/commits.ts';
import { gitList } from '../git/git.ts';
import { furnishingsOf, ignoredPaths, recordFurnishings, status } from '../git/worktree-status.ts';
import { makeScratch, openWorktree, scratchPath, worktreeState } from '../git/worktree.ts';
import type { CheckResult } from '../model/job.ts';
import { lastLine } from './answer.ts';
import { assignmentOf, failure, type JobContext } from './context.ts';
import { clearLitter } from './litter.ts';
import { runChecks } from './run-command.ts';

/** Past this many, the files that `setup` made are noted by their folders. */
const LISTED_SINGLY = 200;

/** The task's own worktree, made and set up if need be. An agent works there or not at all. */
export async function readyWorktree(context: JobContext, start: string): Promise<string> {
  const assignment = assignmentOf(context);
  await openWorktree(context.root, assignment, start);
  const [failed] = await setUp(context, assignment.worktree);
  if (failed) throw failure(`the setup command ${failed.command} failed: ${lastLine(failed.output ?? '')}`);
  return assignment.worktree;
}

/** A fresh checkout that cannot touch the task's branch, for the roles that only read. The supervisor removes it. */
export async function scratchAt({ root, spec }: JobContext, sha: string): Promise<string> {
  const path = scratchPath(spec.worktrees, spec.job.id);
  await makeScratch(root, path, sha, { name: spec.base, tip: spec.job.base });
  return path;
}

/** Runs `action` on exactly the files of `sha`: in the task's worktree, unless somebody has edits there. */
export async function atExactHead<T>(
  context: JobContext,
  sha: string,
  action: (cwd: string) => Promise<T>,
): Promise<T> {
  const assignment = assignmentOf(context);
  const { worktree } = assignment;
  await openWorktree(context.root, assignment, sha);
  if ((await worktreeState(worktree, sha)) !== 'clean') {
    context.log.heading(`${worktree} is not exactly ${sha}, so a fresh checkout is used`);
    return action(await scratchAt(context, sha));
  }
  const result = await action(worktree).finally(async () => {
    await context.endProcesses();
    if ((await resolveRef(worktree, 'HEAD')) === sha) await clearLitter(context, worktree);
  });
  if ((await resolveRef(worktree, 'HEAD')) !== sha)
    throw failure('the worktree moved to another commit while it was being tested');
  return result;
}

/** Copies the listed files in and runs `setup`, once for each checkout. Returns the command that failed, if one did. */
export async function setUp(
  context: JobContext,
  cwd: string,
  env: Record<string, string> = {},
): Promise<CheckResult[]> {
  if (await furnishingsOf(cwd)) return [];
  const { config } = context.spec;
  const listed = config.copy.map((path) => posix.normalize(path.replaceAll('\\', '/')));
  const copied: string[] = [];
  for (const path of listed) {
    const tracked = (await gitList(cwd, ['ls-files', '-z', '--', path])).includes(path);
    if (!existsSync(join(context.root, path)))
      context.log.heading(`${path} is not in ${context.root}, so it is not copied`);
    else if (!tracked) {
      await cp(join(context.root, path), join(cwd, path), { recursive: true, force: false, dereference: true });
      copied.push(path);
    }
  }
  const failed = (await runChecks(context, 'check', config.setup, { cwd, env })).filter(({ pass }) => !pass);
  if (failed.length > 0) return failed;
  const each = config.setup.length === 0 ? [] : await status(cwd, 'all');
  const made = each.length > LISTED_SINGLY ? await status(cwd, 'normal') : each;
  const untracked = [...copied, ...made.filter(({ code }) => code === '??').map(({ path }) => path)];
  await recordFurnishings(cwd, { untracked, ignored: await ignoredPaths(cwd) });
  if (made.length > 0) await clearLitter(context, cwd);
  return [];
}
