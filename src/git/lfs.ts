import { MINUTE } from '../model/time.ts';
import { git, gitSays, tryGit } from './git.ts';

/** Whether a commit's attributes send any file through Git LFS. */
export async function tracksWithLfs(root: string, sha: string): Promise<boolean> {
  const args = ['grep', '--quiet', '-E', '^[^#]*filter=lfs', sha, '--', '.gitattributes', '*/.gitattributes'];
  return (await tryGit(root, args, { env: { GIT_LITERAL_PATHSPECS: '0' } })).code === 0;
}

/** Where LFS is not set up, git commits the files themselves. */
export async function isLfsSetUp(root: string): Promise<boolean> {
  return gitSays(root, ['config', '--get-regexp', String.raw`^filter\.lfs\.(clean|process)$`]);
}

/** LFS uploads in a hook, and hooks are off. A commit whose files are not there yet could not be cloned. */
export async function pushLfsObjects(
  root: string,
  remote: { name: string; lfsEnv?: Record<string, string> },
  sha: string,
): Promise<void> {
  if ((await isLfsSetUp(root)) && (await tracksWithLfs(root, sha)))
    await git(root, ['lfs', 'push', remote.name, sha], { env: remote.lfsEnv, timeout: 10 * MINUTE });
}
