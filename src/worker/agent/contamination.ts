import { stat } from 'node:fs/promises';
import { join } from 'node:path';
import { jobEmail } from '../../git/commits.ts';
import { gitList, tryGit } from '../../git/git.ts';
import { someOf } from '../../model/text/text.ts';
import { unlessMissing } from '../../os/files.ts';
import type { JobContext } from '../context.ts';

/**
 * Call before an agent runs, and call the result afterwards. It reports only what can be traced to this job:
 * the owner may be at work in their checkout all the while.
 */
export async function watchForContamination(
  context: JobContext,
): Promise<(toolCalls: string[]) => Promise<string | undefined>> {
  const began = Date.now();
  const before = await dirtyIn(context.root);
  return async (toolCalls) => (await movedRef(context)) ?? (await wroteFiles(context.root, toolCalls, before, began));
}

async function movedRef({ root, spec }: JobContext): Promise<string | undefined> {
  const refs = [`refs/heads/${spec.base}`, 'HEAD', `--glob=refs/remotes/*/${spec.base}`];
  const args = ['log', '--walk-reflogs', '--ignore-missing', '--max-count=1000', '--format=%ge %gD %gs', ...refs, '--'];
  for (const line of (await tryGit(root, args)).stdout.split('\n')) {
    const [email, ref = '', ...how] = line.split(' ');
    if (email !== jobEmail(spec.job.id)) continue;
    if (ref.startsWith('HEAD')) return `moved HEAD in your checkout (${how.join(' ')})`;
    if (!ref.startsWith('refs/remotes/')) return `moved your ${spec.base} branch (see git reflog ${spec.base})`;
    // A fetch moves this ref too, and harms nothing.
    if (how.includes('push')) return `pushed to ${spec.base} on the remote`;
  }
  return undefined;
}

async function wroteFiles(
  root: string,
  toolCalls: string[],
  before: string[],
  began: number,
): Promise<string | undefined> {
  const plain = (text: string): string => text.replaceAll('\\', '/');
  const calls = toolCalls.map(plain).filter((call) => call.includes(plain(root)));
  if (calls.length === 0) return undefined;
  // The checkout's path also begins the paths of the worktrees and of the job's own folder.
  const entersRoot = (call: string): boolean =>
    call
      .split(plain(root))
      .slice(1)
      .some((after) => /^\/?($|[\s"';&|)])/.test(after));
  const written: string[] = [];
  for (const path of await dirtyIn(root)) {
    const fresh = !before.includes(path) || ((await unlessMissing(stat(join(root, path))))?.mtimeMs ?? 0) >= began;
    const named = calls.some(
      (call) => call.includes(plain(join(root, path))) || (entersRoot(call) && call.includes(path)),
    );
    if (fresh && named) written.push(path);
  }
  return written.length > 0 ? `wrote ${someOf(written)} in your checkout` : undefined;
}

async function dirtyIn(root: string): Promise<string[]> {
  const args = ['status', '--porcelain', '--no-renames', '-z', '--untracked-files=all'];
  return (await gitList(root, args).catch(() => [])).map((entry) => entry.slice(3));
}
